import sys

from release_gc.cli.main import main

sys.exit(main())

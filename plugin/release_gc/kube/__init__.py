"""The connection to the API server: the only HTTP in the program."""

import warnings

# On the Python that macOS ships, urllib3 complains about LibreSSL at every start.
warnings.filterwarnings("ignore", message="urllib3 v2 only supports OpenSSL")

"""A hub, less its web server: KubeSpawner starts two users' servers, and one of the users logs out again."""

import asyncio
import logging
import sys
from types import SimpleNamespace

from kubespawner import KubeSpawner
from traitlets.config.loader import PyFileConfigLoader

logging.basicConfig(level=logging.INFO)
config = PyFileConfigLoader(sys.argv[sys.argv.index("--config") + 1]).load_config()


def spawner_for(name):
    user = SimpleNamespace(name=name, id=name, url=f"/user/{name}/")
    return KubeSpawner(config=config, user=user, _mock=True)  # the mock is the hub, which it only asks for addresses


async def main():
    leaving = spawner_for("grace")
    await leaving.start()
    await leaving.stop()
    await spawner_for("ada").start()
    # Like JupyterHub under its chart, it leaves the servers running when it is stopped.
    await asyncio.Event().wait()


asyncio.run(main())

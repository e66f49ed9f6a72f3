"""A member of a Patroni cluster, less PostgreSQL: Patroni's own configuration and Kubernetes store make every write."""

import json
import logging
import secrets
import signal
import threading

from patroni.config import Config
from patroni.dcs import get_dcs

logging.basicConfig(level=logging.INFO)
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())
config = Config("", validator=None)
store = get_dcs(config)


def lead(cluster):
    store.update_leader(cluster, 1)
    standbys = [member.name for member in cluster.members if member.name != config["name"] and member.data.get("role")]
    if standbys and not cluster.sync.leader:
        store.write_sync_state(config["name"], standbys, 0, cluster.sync.version)
        # What a finished switchover leaves.
        store.manual_failover("", "")


while not stopping.wait(0.3):
    cluster = store.get_cluster()
    leading = cluster.leader and cluster.leader.name == config["name"]
    if cluster.initialize is None:
        if store.initialize(sysid=str(secrets.randbits(63))):
            store.set_config_value(json.dumps({"synchronous_mode": True}))
    elif leading:
        lead(cluster)
    elif cluster.is_unlocked():
        store.attempt_to_acquire_leader()
    store.touch_member({"state": "running", "role": "primary" if leading else "replica"})

store.delete_leader(None)
store.touch_member({"state": "stopped", "role": "replica"})

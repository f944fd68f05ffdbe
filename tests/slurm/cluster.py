"""A one-node Slurm of the test's own: on loopback, with its own ports, key and folders."""

import ipaddress
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
MaxArraySize=4
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def slurm(*words):
    return subprocess.run(words, capture_output=True, text=True, timeout=60, check=False).stdout.strip()


def wait_until(holds, what):
    deadline = time.monotonic() + 120
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.1)


def wait_for_jobs():
    wait_until(lambda: not slurm("squeue", "--noheader"), "the jobs")


def cancel_all():
    slurm("scancel", "--partition=main")
    wait_for_jobs()


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


@contextmanager
def daemon(folder, name, *words):
    log = folder / f"{name}.log"
    with (
        log.open("w") as file,
        subprocess.Popen([f"/usr/sbin/{name}", *words], stdout=file, stderr=file) as process,
    ):
        try:
            yield
        except TimeoutError:
            print(f"--- {name}\n{log.read_text()}")
            raise
        finally:
            process.terminate()


@contextmanager
def cluster():
    """While this lasts, Slurm's commands reach this cluster and no other."""
    host = socket.gethostname()
    # The daemons listen on the address of the machine's name.
    if not ipaddress.ip_address(socket.gethostbyname(host)).is_loopback:
        raise RuntimeError(
            f"{host} must be a loopback address in /etc/hosts, or Slurm would face the network"
        )
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)  # munged insists.
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        settings = SETTINGS.format(host=host.split(".")[0], ports=free_ports(), folder=folder)
        (folder / "slurm.conf").write_text(settings)
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))}
        stack.enter_context(
            mock.patch.dict(os.environ, kept, clear=True, SLURM_CONF=str(folder / "slurm.conf"))
        )

        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
        stack.enter_context(daemon(folder, "munged", "--foreground", *options))
        wait_until((folder / "munge.socket").exists, "munged")
        stack.enter_context(daemon(folder, "slurmctld", "-D"))
        stack.enter_context(daemon(folder, "slurmd", "-D"))
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%T") == "idle", "the node")
        stack.callback(cancel_all)  # Jobs would outlive the daemons.
        yield

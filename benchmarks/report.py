"""What every benchmark prints in the same way."""

import platform
from contextlib import contextmanager

import psutil


def machine():
    python = f"{platform.python_implementation()} {platform.python_version()}"
    load = f"load {psutil.getloadavg()[0]:.1f}"
    return f"{platform.machine()}, {psutil.cpu_count()} cores, {platform.system()}, {python}, {load}"


@contextmanager
def noting_stolen_time():
    """A virtual machine is not idle while its neighbours take its cores."""
    psutil.cpu_times_percent()
    yield
    if stolen := getattr(psutil.cpu_times_percent(), "steal", 0):
        print(f"  (the hypervisor took {stolen:.1f}% of the CPU time)")


def outcome(met):
    return "met" if met else "MISSED"


def figure(what, value, unit="x", remark=""):
    print(f"  {what:66}{value:7.2f} {unit:3} {remark}".rstrip(), flush=True)


def verdict(what, value, target, unit="x"):
    figure(what, value, unit, f"target {target:<5} {outcome(value <= target)}")

"""What every benchmark prints in the same way."""

import platform

import psutil


def machine():
    python = f"{platform.python_implementation()} {platform.python_version()}"
    load = f"load {psutil.getloadavg()[0]:.1f}"
    return f"{platform.machine()}, {psutil.cpu_count()} cores, {platform.system()}, {python}, {load}"


def outcome(met):
    return "met" if met else "MISSED"


def figure(what, value, unit="x", remark=""):
    print(f"  {what:66}{value:7.2f} {unit:3} {remark}".rstrip(), flush=True)


def verdict(what, value, target, unit="x"):
    figure(what, value, unit, f"target {target:<5} {outcome(value <= target)}")

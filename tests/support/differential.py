"""What a legacy host sees, in a form in which two engines' output can be compared."""

import re

_WORDS = """
    depth seldepth multipv score lowerbound upperbound wdl nodes nps hashfull tbhits time pv currmove
    currmovenumber cpuload visits
"""
KEYWORDS = set(_WORDS.split())
TIMED = ("time", "nps", "cpuload")


def fields(line):
    """An `info` line's fields, less those that tell the time."""
    line, _, text = line.partition(" string ")
    found, name = {"string": text.split()} if text else {}, "?"
    for word in line.split()[1:]:
        if word in KEYWORDS:
            found[name := word] = []
        else:
            found.setdefault(name, []).append(word)
    return {name: values for name, values in found.items() if name not in TIMED}


def infos(lines):
    found = [fields(line) for line in lines if line.startswith("info ")]
    return [each for each in found if each]


def options(lines, without=()):
    declared = [" ".join(line.split()) for line in lines if line.startswith("option ")]
    return [line for line in declared if not any(re.search(rf"\b{name} type", line) for name in without)]

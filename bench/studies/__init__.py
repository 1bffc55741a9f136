"""Measures effects and their intervals on simulated confounded studies, whose truth is known.

    PYTHONPATH=bench python3 -m studies --work FOLDER [--side ours|peer|both]

It needs NumPy. The peer, DoWhy-GCM, also needs the package `dowhy`, and `--side ours` runs without
it. An interrupted benchmark continues where it stopped. The exit status is 1 if a target is missed.

FOLDER holds ours.jsonl, peer.jsonl and a folder for each seed, with the study's graph, its data,
our run and the commands that made it. Use a new FOLDER after changing the simulation.
"""

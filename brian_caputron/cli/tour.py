"""``make run``: three commands in one process, as loading the libraries takes longer than learning Iris."""

from brian_caputron.cli import main

COMMANDS = (
    "train iris --paper",
    "crosscheck iris --paper --epochs 3 --no-figure",
    "crosscheck iris --hidden 16 --no-figure",
)

if __name__ == "__main__":
    for command in COMMANDS:
        print(f"\n$ brian-caputron {command}", flush=True)
        try:
            main(command.split())
        except SystemExit as ending:
            if ending.code:
                raise

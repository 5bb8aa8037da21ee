from steering.cli import run

run()

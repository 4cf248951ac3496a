"""`obsmem eval`."""

import typer

from obsmem.cli import eval_cost, eval_memory

evaluate = typer.Typer(help="Measure obsmem on your own data.", no_args_is_help=True)
evaluate.command()(eval_cost.cost)
evaluate.command()(eval_memory.memory)

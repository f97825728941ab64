"""Markdown tables, and the figures in their cells."""
from bench.measure import Cost

MISSED = "**missed**"


def print_table(title: str, header: list[str], rows: list[list[str]]) -> bool:
    """Returns whether every target in the table is met."""
    print(f"### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)
    return not any(MISSED in cell for row in rows for cell in row)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def cost(each: Cost) -> str:
    if not each.finished:
        return f"over {duration(each.seconds)}"
    return f"{duration(each.seconds)}, {each.mib:,.0f} MiB"


def against(figure: str, target: str, met: bool) -> str:
    return f"{figure} ({target})" if met else f"{figure} ({target}, {MISSED})"


def speed_up(ours: Cost, theirs: Cost, target: float | None = None) -> str:
    ratio = theirs.seconds / ours.seconds
    figure = f"{'' if theirs.finished else 'over '}{ratio:.{1 if ratio < 10 else 0}f}x"
    if target is None:
        return figure
    if ratio < target and not theirs.finished:
        return f"{figure} ({target}x, undecided)"
    return against(figure, f"{target}x", ratio >= target)

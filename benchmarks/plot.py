"""The plot of accuracy against speed."""

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter


def plot(points, path):
    """`points` maps each parser's name to its words/s, its LAS, and whether it is ours."""
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="words a second", ylabel="LAS, English-EWT test")
    for name, (speed, score, is_ours) in points.items():
        axes.scatter(speed, score, color="tab:blue" if is_ours else "tab:gray")
        place = {
            "xytext": (0, 7 if is_ours else -14),
            "textcoords": "offset points",
            "ha": "center",
        }
        axes.annotate(name, (speed, score), fontsize=8, **place)
    axes.margins(0.15)
    axes.set_xticks([2000, 5000, 10_000, 20_000, 50_000, 100_000])
    axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:,.0f}"))
    axes.xaxis.set(minor_formatter=NullFormatter())
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)

"""Libraries that the fork servers load once, so that no submission waits for them.

The list is fixed: a submission must not choose what runs outside its confinement. Code can tell
what is loaded, so that depends on the submission's own imports alone, and never on a classmate's.
"""

import contextlib
import functools
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from grader import notebook
from grader.errors import InputError

# In the order in which they are loaded: each after those that it needs.
WARM_UPS = {
    "numpy": "import numpy.random, numpy.testing",
    "scipy": "import scipy.optimize, scipy.stats",
    "pandas": "import pandas; repr(pandas.DataFrame({'a': [1]}).groupby('a').size())",
    "sklearn": """
import numpy, sklearn.linear_model, sklearn.metrics, sklearn.model_selection, sklearn.preprocessing
X, y = numpy.eye(2), numpy.arange(2)
for weights in [None, y + 1.0] * 5:
    model = sklearn.linear_model.LogisticRegression().fit(X, y, sample_weight=weights)
    model.predict_proba(X), model.score(X, y)
""",
    "matplotlib": """
import io, matplotlib, matplotlib.figure, matplotlib_inline.backend_inline
figure = matplotlib.figure.Figure()
figure.subplots().plot([0, 1])
figure.savefig(io.BytesIO(), bbox_inches="tight")
import matplotlib.pyplot
""",
    "jupyter_client": "import jupyter_client.blocking",
}
# What these import in any case.
BRINGS = {
    "sklearn": {"scipy", "pandas"},
    "statsmodels": {"scipy", "pandas"},
    "seaborn": {"scipy", "pandas", "matplotlib"},
    "pylab": {"matplotlib"},
}
IMPORT = re.compile(r"(?m)^[ \t]*(?:from (\w+)|import (.+)|%(matplotlib|pylab))")
Libraries = tuple[str, ...]  # in the order of `WARM_UPS`
FEWEST: Libraries = ("numpy",)


def wanted(sources: Iterable[str], demos: bool) -> Libraries:
    """The libraries that this code imports. Quoted modules matter only to demonstrations."""
    names = set(FEWEST).union(*(_imported(source, demos) for source in sources))
    names = names.union(*(BRINGS.get(name, ()) for name in names))
    return tuple(name for name in WARM_UPS if name in names)


def for_real_kernel(libraries: Libraries) -> Libraries:
    """The kernel loads its own, but would have to make Matplotlib's list of fonts each time."""
    return (*(name for name in libraries if name in (*FEWEST, "matplotlib")), "jupyter_client")


@functools.lru_cache(maxsize=256)  # a class shares its long cells
def _imported(source: str, with_quoted: bool) -> frozenset[str]:
    code = source if with_quoted else notebook.unquoted(source)
    modules = ",".join(map("".join, IMPORT.findall(code)))
    return frozenset(re.findall(r"(?:^|,) *(\w+)", modules))


def wanted_by_course(
    course: Path, assignment: str | None, work: Path, demos: bool
) -> set[Libraries]:
    """A guess from the names of the files in `work`, made before the settings are known."""
    if zipfile.is_zipfile(work):
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(work) as archive:
            assignment = assignment or "/".join(archive.namelist())
    names = assignment or "/".join(path.name for path in (*work.glob("*"), *work.glob("*/*")))
    paths = [path for path in course.glob("source/*/*.ipynb") if path.parent.name in names]
    found = set()
    for path in paths:
        with contextlib.suppress(InputError):
            cells = filter(notebook.is_code, notebook.read(path)["cells"])
            run = (cell for cell in cells if demos or not notebook.has_tag(cell, "demo"))
            found.add(wanted((cell["source"] for cell in run), demos))
    return found


def preload(name: str) -> None:
    with contextlib.suppress(ImportError):  # the submission that imports it will get the error
        exec(WARM_UPS[name], {})

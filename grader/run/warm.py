"""Libraries that the fork servers load once, so that no submission waits for them.

The list is fixed: a submission must not choose what runs outside its confinement.
"""

import contextlib
import functools
import re
import sys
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
IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import) (\w+)")


def wanted(sources: Iterable[str], demos: bool) -> frozenset[str]:
    """The libraries that these cells import. Quoted modules matter only to demonstrations."""
    return frozenset[str]().union(*(_imported(source, demos) for source in sources))


@functools.lru_cache(maxsize=256)  # a class shares its long cells
def _imported(source: str, with_quoted: bool) -> frozenset[str]:
    code = source if with_quoted else notebook.unquoted(source)
    return frozenset(IMPORT.findall(code)) - sys.stdlib_module_names


def wanted_by_course(
    course: Path, assignment: str | None, work: Path, demos: bool
) -> frozenset[str]:
    """A guess from the names of the files in `work`, made before the settings are known."""
    if zipfile.is_zipfile(work):
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(work) as archive:
            assignment = assignment or "/".join(archive.namelist())
    names = assignment or "/".join(path.name for path in (*work.glob("*"), *work.glob("*/*")))
    paths = [path for path in course.glob("source/*/*.ipynb") if path.parent.name in names]
    sources = []
    for path in paths:
        with contextlib.suppress(InputError):
            cells = filter(notebook.is_code, notebook.read(path)["cells"])
            sources += [
                cell["source"] for cell in cells if demos or not notebook.has_tag(cell, "demo")
            ]
    return wanted(sources, demos)


def preload(name: str) -> None:
    with contextlib.suppress(ImportError):  # the submission that imports it will get the error
        exec(WARM_UPS[name], {})

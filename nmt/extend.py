"""The public classes for writing a training method of your own.

The manual has an example, and `nmt --help` shows where the manual is installed.
"""

from nmt.data.batch import Batch, Example
from nmt.data.stream import Changed, Stream, Transformed
from nmt.models.interface import Seq2Seq
from nmt.training.loop import Observer, Trainer, Update
from nmt.training.setup.assembly import Assembly
from nmt.training.update.objectives import CrossEntropy, Objective, Term, TokenLoss, predicting
from nmt.training.update.tasks import Task

__all__ = [
    "Assembly",
    "Batch",
    "Changed",
    "CrossEntropy",
    "Example",
    "Objective",
    "Observer",
    "Seq2Seq",
    "Stream",
    "Task",
    "Term",
    "TokenLoss",
    "Trainer",
    "Transformed",
    "Update",
    "predicting",
]

"""A spam filter.

Classifying one message imports neither NumPy nor Numba, since a delivery agent starts a process
for each. Modules that need them are imported where they are used.
"""

from tallybayes.mail.filter import MailFilter
from tallybayes.mail.verdicts import Classification, Settings

__all__ = ["Classification", "MailFilter", "Settings"]

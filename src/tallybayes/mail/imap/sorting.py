"""One pass over a mailbox: read what is new, learn what the user has said, and move spam.

Whatever is to be learned or moved is first written to the state, and each step finds its work
there. So a pass may be broken off anywhere, and the next one completes it.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tallybayes.core.words import shortened
from tallybayes.mail import MailFilter
from tallybayes.mail.imap.folder import Folder
from tallybayes.mail.imap.letters import Letter
from tallybayes.mail.imap.state import LEARNED, NEW, OWED, SEEN, Copy, State
from tallybayes.mail.imap.stopping import Stopper
from tallybayes.mail.verdicts import HAM, LABELS, SPAM

_log = logging.getLogger("tallybayes")

_CARED_FOR = {b"\\answered", b"\\flagged"}
# How far our clock may be ahead of the server's.
_SECONDS_OF_SKEW = 24 * 60 * 60
_SUBJECT_CHARACTERS = 70


@dataclass
class Outcome:
    learned: Counter[str] = field(default_factory=Counter)  # by label
    judged: int = 0
    moved: int = 0
    reason: str | None = None  # why verdicts were unsure, if for want of training


@dataclass
class Sorter:
    mail: MailFilter
    state: State
    folders: dict[str, Folder]  # by side
    stopper: Stopper
    outcome: Outcome
    dry_run: bool

    def run(self) -> None:
        for side in LABELS:  # the Inbox first, so that what lies in both is ham
            self._read(side)
        self._follow_the_user()
        self._note_answers()
        for side in LABELS:
            for letters in self._letters_at(OWED, side):
                self._learn(letters, side)
        for letters in self._letters_at(NEW, HAM):
            self._judge(letters)
        if not self.dry_run:
            for copies in self.state.leaving():
                with self.stopper.held():
                    self._move(copies)

    def _read(self, side: str) -> None:
        folder, state = self.folders[side], self.state
        old, done = state.progress(side, folder)
        state.commit()
        for uids in folder.search(done):
            for letters in filter(None, folder.fetch(uids)):
                lessons = []
                for letter in letters:
                    stage = self._first_stage(letter, side, letter.uid <= old)
                    state.add(letter.key, side, letter.uid, stage)
                    if stage == OWED:
                        lessons.append(letter)
                state.advance(side, max(letter.uid for letter in letters))
                state.commit()
                self._learn(lessons, side)
        state.advance(side, folder.last)
        state.commit()

    def _first_stage(self, letter: Letter, side: str, is_old: bool) -> str:
        if self.state.knows(letter.key):
            return SEEN
        if side == HAM and not is_old:
            return NEW
        # Merely lying here overrules no label, and is not the user's say if our filter chose it.
        return SEEN if letter.filtered_as == side or self._label_of(letter) else OWED

    def _label_of(self, letter: Letter) -> str | None:
        with self.mail.store.reading() as transaction:
            return transaction.label_of(letter.identity)

    def _follow_the_user(self) -> None:
        """A message that has left its side, and is on the other, was moved by the user."""
        for page in self.state.astray():
            for key, copies in self._surviving(copy.key for copy in page).items():
                sides, home = {copy.side for copy in copies}, copies[0].home
                if any(copy.leaving for copy in copies):
                    if any(copy.side == HAM and not copy.leaving for copy in copies):
                        self.state.call_off(key)  # the user may have brought our copy back
                elif len(sides) == 1 and home not in sides:
                    self.state.place(key, sides.pop(), OWED if home else SEEN)
            self.state.commit()

    def _surviving(self, keys: Iterable[bytes]) -> dict[bytes, list[Copy]]:
        """The copies of these messages that the server still has. Others are forgotten."""
        copies = self.state.copies_of(set(keys))
        present = {
            side: folder.present([copy.uid for copy in copies if copy.side == side])
            for side, folder in self.folders.items()
        }
        found: dict[bytes, list[Copy]] = {}
        for copy in copies:
            if copy.uid in present[copy.side]:
                found.setdefault(copy.key, []).append(copy)
            else:
                self.state.drop(copy)
        return found

    def _note_answers(self) -> None:
        """An answer says that a message is ham. Without this, only corrections would teach ham."""
        inbox = self.folders[HAM]
        for page in self.state.at_stage(SEEN, HAM):
            present = inbox.present([copy.uid for copy in page])
            answered = inbox.present(sorted(present), "ANSWERED")
            for copy in page:
                if copy.uid not in present:
                    self.state.drop(copy)  # or every pass would ask after it
                elif copy.uid in answered:
                    self.state.place(copy.key, HAM, OWED)
            self.state.commit()

    def _letters_at(self, stage: str, side: str) -> Iterator[list[Letter]]:
        for page in self.state.at_stage(stage, side):
            found = self._surviving(copy.key for copy in page)
            self.state.commit()
            uids = {c.key: c.uid for copies in found.values() for c in copies if c.side == side}
            yield from self.folders[side].fetch(sorted(uids.values()))

    def _learn(self, letters: list[Letter], side: str) -> None:
        if letters and not self.dry_run:
            self.mail.learn_many((letter.raw for letter in letters), side)
        for letter in letters:
            self.state.place(letter.key, side, LEARNED)
        self.state.commit()
        self.outcome.learned[side] += len(letters)

    def _judge(self, letters: list[Letter]) -> None:
        for letter in letters:
            result = self.mail.classify(letter.raw)
            self.outcome.judged += 1
            self.outcome.reason = result.reason or self.outcome.reason
            if result.verdict == SPAM and not self._is_spared(letter):
                self.state.condemn(letter.key)
                self.outcome.moved += self.dry_run
                subject = shortened(letter.subject, _SUBJECT_CHARACTERS)
                _log.warning("Spam, score %+.2f: %s", result.score, subject)
            else:
                self.state.place(letter.key, HAM, SEEN)
        self.state.commit()

    def _is_spared(self, letter: Letter) -> bool:
        return (
            bool(letter.flags & _CARED_FOR)
            # Old mail that turns up in the Inbox was put there by the user.
            or letter.arrived < self.state.since - _SECONDS_OF_SKEW
            or self._label_of(letter) == HAM
        )

    def _move(self, copies: list[Copy]) -> None:
        inbox, junk = self.folders[HAM], self.folders[SPAM]
        copied = self._in_junk(copies)  # by a pass that was broken off
        rest = [copy.uid for copy in copies if copy.key not in copied]
        if inbox.can_move:
            inbox.move(rest, junk)
            inbox.remove([copy.uid for copy in copies if copy.key in copied])
            moved = copies
        else:
            inbox.copy(rest, junk)
            # An original goes only once its copy has been read back.
            self._read(SPAM)
            copied = self._in_junk(copies)
            moved = [copy for copy in copies if copy.key in copied]
            inbox.remove([copy.uid for copy in moved])
        for copy in set(copies).difference(moved):
            self.state.call_off(copy.key)
        for copy in moved:
            self.state.drop(copy)
        self.state.commit()
        self.outcome.moved += len(moved)

    def _in_junk(self, copies: list[Copy]) -> set[bytes]:
        found = self._surviving(copy.key for copy in copies)
        return {key for key in found if any(copy.side == SPAM for copy in found[key])}

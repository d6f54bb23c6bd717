"""Fills the templates of handovers.txt and no_handovers.txt, with values that are made up at random."""

import random
import re
import string
from calendar import month_name

from spellchecker import SpellChecker

from fedke.knowledge.safety.known import GIVEN_NAMES
from fedke.knowledge.safety.words import is_common_word, is_technical

from .texts import FOLDER, labelled_lines

Span = tuple[int, int]

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
# The shapes of each slot's values. `w` is a word, `W` one with a capital, `9` a digit: see `Filler`.
_SHAPES = {
    "s": "w,w,w,w,w,w,ww,ww,www,u,Wu,w99,ww99,W99,Wy,Wy!,W!99,WW9,W9w!,w-w,w-w-w,W-W-9,w-W-99,w_w_9,w!w,"
    "W!W,w.w,w-9999-w,l,l,L!9,l-w,u99,r,r,xxx_9x9x9x9x9x,9xx99xx9xx99,xx-w-w,w w,w w w,w w w w,"
    "e w e,e ws e,e-e-e,w f w w,w 9999 w,wfw,fww99,c,c99",
    "stray": "w,w,w,w,w,w,w,w,u,u,w-w,w-w,w_w,wW,w w,w w,wx",
    "Stray": "W,W,U,WW",
    "hex": "hhhhhhh,hhhhhhhhhhhh,hhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhhh",
    "w": "w,W,U,ww,W U",
    "p": "w w w,e w w,e e e,e w e w,e ws e w,w w w w,w w f w w,w w w w w w,w f f w w",
    "n": "9999,9999,99999,999999,999999,99999999,9999#,9-9-9-9,9 9 9 9,99-99-99,999 999,99999 99999,"
    "9999 9999 9999 9999,999-99-9999,09999 999999,+99 999 999 9999,999-9999,999.999.999-99",
    "i": "X9999999,XX999999X,XX99 XXX,X-999999,XX99 9999 9999 9999,XX9X-9XXX-X99X,999999999X,"
    "XXX-9999-99999,r",
    "name": "G U,G U,U U,U U,G W,U W,G U-U",
    "street": "99 W T,9 U T,999 W W T,99 U T; U,U 99; 99999 U",
    "date": "99 M b,M 99; b,b-09-19,19/09/b,09.09.b",
}
_SETTINGS = (
    "8080 3000 5432 9229 4200 6006 8025 1883 11434 4566 15672 2222 1024 4096 65536 30000 3600 86400 1500 "
    "250 137 1337 115200 2500 10000 604800 1920 768 40001 1045 7231 5000 120000 1234 "
)
_SYLLABLES = (
    "ba ren dal o mi ka thor wen li ssa vik ne ander ro que ta ish mund el ya gor fen wick by son ova ez"
)


class Filler:
    def __init__(self) -> None:
        self._random = random.Random(0)
        counts = SpellChecker().word_frequency.dictionary
        words = sorted(word for word, count in counts.items() if 100 < count < 200_000 and 3 < len(word) < 13)
        nouns = [word for word in words if word + "s" in counts and is_common_word(word)]
        self._lists = {
            "w": [word for word in (*nouns, *words[::12]) if word.isalpha() and not is_technical(word)],
            "e": [word for word in words if word + "s" in counts and counts[word] > 10_000],
            "G": sorted(name.title() for name in GIVEN_NAMES),
            "T": ["Road", "Street", "Lane", "Close", "Avenue", "Mews", "Court", "Walk", "Hill", "Quay"],
            "M": list(month_name[1:]),
            "c": ["подснежник", "черепаха", "метелица", "Käsekuchen", "piñata", "żubrówka", "θάλασσα"],
            "f": ["the", "on", "my", "of", "at", "in", "a", "not", "and"],
            "y": [str(year) for year in range(1980, 2030)],
            "b": [str(year) for year in range(1940, 2008)],
            "9": list(string.digits),
            "h": list("0123456789abcdef"),
            "X": list(string.ascii_uppercase),
            "x": list(string.ascii_lowercase),
            "!": list("!!#$&*@~%"),
            ";": [","],
        }
        self._fillers = {name: text.split(", ") for text, name in labelled_lines(FOLDER / "fillers.txt")}
        self._fillers["v"] = _SETTINGS.split()

    def filled(self, template: str) -> tuple[str, list[Span]]:
        """A sentence, and where its made-up values stand."""
        choose = self._random.choice
        chosen = _CHOICE.sub(lambda choice: choose(re.split(r"(?<!\\)\|", choice[1])), template)
        text, spans = "", []
        for at, piece in enumerate(re.split(r"\{(\w+)\}", " ".join(chosen.replace("\\|", "|").split()))):
            if at % 2 == 0:
                text += piece
            elif piece in self._fillers:
                text += choose(self._fillers[piece])
            else:
                value = "".join(map(self._drawn, choose(_SHAPES[piece].split(","))))
                spans.append((len(text), len(text) + len(value)))
                text += value
        return text, spans

    def _drawn(self, letter: str) -> str:
        if letter in "WUL":
            return self._drawn(letter.lower()).capitalize()
        if letter == "u":  # A word of no dictionary.
            return "".join(self._random.choices(_SYLLABLES.split(), k=self._random.randint(2, 4)))
        if letter == "l":
            return self._drawn("w").translate(str.maketrans(*self._random.choice(["o0", "e3", "a4", "i1"])))
        if letter == "r":
            return "".join(self._random.choices(string.ascii_letters + string.digits * 2, k=10))
        return self._random.choice(self._lists.get(letter, [letter]))

from unicodedata import normalize

import pytest

from fedke.node.home.paths import Home
from fedke.node.home.scrubbing import Scrubber, terms_pattern

SPELLINGS = {
    "Müller": [normalize("NFD", "Müller"), "MÜLLER", "Mueller", "muller", "M%C3%BCller", r"M\u00fcller"],
    normalize("NFD", "Zoë"): ["Zoë", normalize("NFD", "ZOË")],
    "がっこう": [normalize("NFD", "がっこう")],
    "O'Brien": ["O’Brien", "OBrien", "O%27Brien", "O&#39;Brien", r"O\'Brien", "O''Brien"],
    "O’Brien": ["O'Brien"],
    "Globex, Inc.": ["Globex Inc", "globex-inc", "Globex%2C%20Inc"],
    "Globex Inc": ["Globex, Inc"],
    "Acme Corp": [
        *("Acme%20Corp", "Acme+Corp", "acme/corp", "acme_corp", "AcmeCorp", "Acme&nbsp;Corp"),
        *("Acme\n            Corp", "Acme\r\n  # Corp", r"Acme\n  Corp", r"Acme\ Corp"),
    ],
    "Black & Veatch": ["Black and Veatch", "Black &amp; Veatch", "Black+%26+Veatch"],
}


def scrubber(folder, *terms):
    home = Home(folder)
    home.private_terms.write_text("\n".join(terms), "utf-8")
    return Scrubber(home)


@pytest.mark.parametrize(("term", "spelt"), [(term, s) for term, all_ in SPELLINGS.items() for s in all_])
def test_a_term_goes_however_it_is_spelt(tmp_path, term, spelt):
    assert scrubber(tmp_path, term)(f"Ask {spelt} first") == "Ask <private> first"
    assert terms_pattern((term,)).search(f"Ask {spelt} first")[0] == spelt


def test_other_words_stay(tmp_path):
    text = "libmagic, a bar, C and acme of corp"
    assert scrubber(tmp_path, "ibm", "Bär", "C++", "Acme Corp")(text) == text


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("Data Lab", "Load the data, label it"),
        ("Data Lab", "df[data][label]"),
        ("Data Lab", "plot(data, lab); df[data][lab]"),
        ("Data Lab", "ls data/labels metadata/lab"),
        ("A/B", "ab -n 5"),
        ("D'Art", "dartdoc"),
    ],
)
def test_neighbouring_words_are_no_term(tmp_path, term, text):
    assert scrubber(tmp_path, term)(text) == text


def test_a_term_goes_from_inside_a_name(tmp_path):
    scrub = scrubber(tmp_path, "Acme Corp", "Globex, Inc.", "A/B")
    assert scrub("AcmeCorpClient myGlobexIncClient a/b") == "<private>Client my<private>Client <private>"


def test_a_short_term_stands_alone_after_an_escape(tmp_path):
    assert scrubber(tmp_path, "ibm")("org%2Fibm") == "org%2F<private>"


def test_the_placeholder_is_no_term(tmp_path):
    assert scrubber(tmp_path, "private")("a private <private>") == "a <private> <private>"
    assert not terms_pattern(("Acme",)).search("Ask <private>")

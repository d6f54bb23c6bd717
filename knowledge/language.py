"""The one list of stop words, and the one definition of an unspaced script."""


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


PREPOSITIONS = vocabulary("to from in on in/on into onto with at under inside of for by containing")
FUNCTION_WORDS = PREPOSITIONS | vocabulary(
    "a an the some any all and or but if then than that this these those it its them they is are was were be "
    "been has have had do does did not no yes can cannot could will would should may must i me my you your "
    "we our as so up out when which what who how there here where why please"
)

# These two are for a pattern's brackets. In kana and Han, one character carries about as much as a word.
CHINESE_AND_JAPANESE = "\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
# The scripts that put no spaces between words, or attach words to each other: also Thai, Lao, Tibetan,
# Myanmar, Hangul and Khmer.
UNSPACED = f"{CHINESE_AND_JAPANESE}\u0e00-\u109f\u1100-\u11ff\uac00-\ud7af\u1780-\u17ff"

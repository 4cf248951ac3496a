"""The languages whose numbers, dates and negations the checks can read."""

import re

from obsmem_processors.prose.words import listed

_SCRIPTS = {"ja": "[\u3040-\u30ff]", "ko": "[\uac00-\ud7af]", "zh": "[\u3400-\u9fff]", "ru": "[а-я]{3}"}
_SMALL_WORDS = {
    "en": listed("""
        the a an and or of to in on at for with from by as is are was were be been being am has have had do does did
        it its this that these those i my me we our you your he his him she her they their them there will would can
        could should must may so very really just also ever even any all some i'm i've it's we're that's please"""),
    "de": listed("""
        der die das den dem des ein eine einen einem einer und oder ist sind war waren hat habe haben hatte wird werden
        ich mein meine meinen meinem wir unser unsere sie er es mit von zu zum zur im am auf für nach bei aus seit sich
        mir mich auch noch sehr bitte bin nicht kein keine soll"""),
    "fr": listed("""
        le la les un une des du de et ou est sont était je j'ai mon ma mes nous notre il elle avec pour dans sur au aux
        que qui ne pas suis ce cette très"""),
    "es": listed("""
        el la los las un una unos de del y es son está están soy yo mi mis con para por en que se al su muy tengo
        tiene hay"""),
    "it": listed("il lo la gli le un una di del della e è sono ho ha io mio mia con per che non nel alla molto"),
    "pt": listed("o a os as um uma de do da dos e é são está sou eu meu minha com para em na que não tem tenho muito"),
}
LANGUAGES = (*_SMALL_WORDS, *_SCRIPTS)
SMALL_WORDS = frozenset().union(*_SMALL_WORDS.values())
"""Articles, pronouns and the like, which say nothing by themselves."""
_SAMPLE_CHARS = 1_000


def language_of(text: str) -> str:
    """English, where nothing speaks for another."""
    text = text[:_SAMPLE_CHARS].lower()
    if by_script := next((name for name, letters in _SCRIPTS.items() if re.search(letters, text)), None):
        return by_script
    words = re.findall(r"[\w']+", text)
    return max(_SMALL_WORDS, key=lambda name: sum(word in _SMALL_WORDS[name] for word in words))

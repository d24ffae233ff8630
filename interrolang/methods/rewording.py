"""Lets an LLM reword sentences, and keeps only what still says the same."""

import json
import re
from collections.abc import Collection, Sequence

from interrolang.models.llm import Llm

_QUOTATION = r"“.*?”(?!\w)"
_ASIDE = r"\([^()]*\)"
_NUMBER = r"[<>]?\d+(?:[.,]\d+)*%?"
_SLOT = r"\[\d+\]"
# Words that carry a claim, by what they claim. A rewording must make the same claims in the same order.
_CLAIMS = {
    "not": "not no never cannot doesn't isn't don't nothing none neither nor hardly",
    "without": "without remove removed removing delete deleted deleting drop dropping lacking",
    "alone": "alone only just solely",
    "still": "still remains stays keeps",
    "changes": "changes change flips flip switches differently instead",
    "falls": "falls fall drops sinks decreases lower weaken weakens",
    "against": "against opposite other opposes oppose",
    "wrong": "wrong incorrect mistaken mistake error",
    "right": "matches right correct correctly agrees",
    "gold": "gold true actual",
    "very": "very highly extremely",
    "fairly": "fairly quite rather reasonably",
    "sure": "sure confident certain",
    "relies": "hangs hinges depends depend rests relies rely leans",
    "most": "most mainly mostly chiefly primarily strongest",
    "too": "too also likewise",
    "enough": "enough sufficient suffices suffice",
    "second": "second next",
}
_CLAIM_OF = {word: claim for claim, words in _CLAIMS.items() for word in words.split()}
_NEUTRAL = frozenset(
    """a an the this that these those it its is are was has have does do would will be to of on in for as at and but
    which here there then so when if model classifier text word words phrase predicts predict prediction predicted says
    say gives labels label classifies decision answer class probability""".split()
)


def reword(llm: Llm, instruction: str, sentences: Sequence[str], names: Collection[str]) -> list[str]:
    """The LLM sees numbered slots in place of quotations, numbers and `names`, so no data reaches it."""
    spelled = [rf"(?<!\w){re.escape(name)}(?!\w)" for name in sorted(names, key=len, reverse=True)]
    fact = re.compile("|".join([_QUOTATION, *spelled, _ASIDE, _NUMBER]))
    return [_reworded(llm, instruction, sentence, fact) for sentence in sentences]


def _reworded(llm: Llm, instruction: str, sentence: str, fact: re.Pattern[str]) -> str:
    facts = fact.findall(sentence)
    slots = [f"[{number}]" for number in range(1, len(facts) + 1)]
    unused = iter(slots)
    draft = fact.sub(lambda _: next(unused), sentence)
    prose = "[A-Za-z ,:']{0,80}"
    pattern = f"^{prose}{''.join(re.escape(slot) + prose for slot in slots)}\\.$"
    schema = {
        "type": "object",
        "properties": {"sentence": {"type": "string", "pattern": pattern}},
        "required": ["sentence"],
        "additionalProperties": False,
    }
    messages = [{"role": "system", "content": instruction}, {"role": "user", "content": draft}]
    try:
        offered = " ".join(str(json.loads(llm.complete(messages, schema, 100))["sentence"]).split())
    except (ValueError, LookupError, TypeError):
        return sentence
    if not says_the_same(draft, offered):
        return sentence
    return re.sub(_SLOT, lambda slot: facts[slots.index(slot[0])], offered)


def says_the_same(draft: str, offered: str) -> bool:
    """Whether it adds no word of substance, and has the same slots and claims in the same order."""
    known = {*_tokens(draft), *_NEUTRAL, *_CLAIM_OF, *".,:"}
    is_spaced = not re.search(r"\S\[|\][^ .,:]", offered)
    return is_spaced and set(_tokens(offered)) <= known and _claims(offered) == _claims(draft)


def _tokens(sentence: str) -> list[str]:
    return re.findall(rf"{_SLOT}|[\w']+|\S", sentence.lower())


def _claims(sentence: str) -> list[str]:
    return [_CLAIM_OF.get(token, token) for token in _tokens(sentence) if token in _CLAIM_OF or token[0] == "["]

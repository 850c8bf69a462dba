"""Amends sentencex's cuts: the stops that it misses, and those that end no sentence."""

from collections.abc import Iterator

import regex

from extsum_jax.readers.lines import RAISED_MARK

_NUMBERS = r"\d{1,3}(?:[,–-]\d{1,3}){0,9}"
# What belongs to the sentence just ended: closing marks, then citations such as "[3]" and "²".
_TRAILER = regex.compile(
    r"(?:[\p{Sentence_Terminal}\p{Pe}’”»]|«(?!\w)|[\"'“](?!\w)|(?<=[。！？])\"|\s(?:''|[)\]”»])(?!\w)"
    rf"|\[\d[\d, –-]{{0,30}}\]|\[[\w ]{{1,20}}\](?!\S)|{RAISED_MARK}"
    rf"|(?<=\.)\({_NUMBERS}\)(?=\s+\p{{Lu}})"
    r"|(?: ?\[(?:\d[\d, –-]{0,30}|[a-z]|note \d+|\w+ needed)\]){1,9}(?=\s+[\p{Lu}\p{Pi}\"]|\s*\Z)"
    rf"|(?<=(?:\p{{L}}{{3}}|[%)\]”])\.[”\"]?){_NUMBERS}(?=\s+[\p{{Pi}}\"]?\p{{Lu}}))*"
)
# Marks that are never anything but a stop, a stop before a citation, one after "f(x)", one
# between a long word and a number, and the Greek question mark.
_MISSED_STOP = regex.compile(
    rf"[。！？។៕။།]|\.(?<=[\p{{L}}%)\]”]\.)(?=[”\"]?\(?{_NUMBERS}\)?\s)|\.(?=\p{{No}})"
    r"|\.(?<=[)\]] ?\.)(?=\s+\w)|\.(?<=\p{Ll}{7}\.)(?=\s+\d)"
    r"|[;\u037e](?<=\p{Greek}{2}.)(?=\s+\p{Lu})"
)
# sentencex takes these everyday words for abbreviations, and a variable for an initial.
_MISSED_ENGLISH_STOP = regex.compile(
    r"\.(?<=\b(?i:no|ok|okay|man|miss|am|is|in|may|sun|wash|mass|ill|me|pa|art|etc)\.)(?=\s+\p{Lu})"
    r"|\.(?<= [a-uw-z] ?\.)(?=\s+\p{Lu}\p{Ll})"
    r"|\.(?<=\b(?i:vitamin|hepatitis|type|group|plan|phase|grade|appendix) \p{Lu}\.)(?=\s+\p{Lu})"
)
_ABBREVIATION = regex.compile(
    r"(?r)\b(?:(?i:e\. ?g|i\. ?e|cf|vs|viz|w\.r\.t|i\.i\.d|a\.k\.a|dr|mr|mrs|prof|incl|excl) ?"
    r"|Figs?|Eqs?|Sec|Tab|App|Alg|Thm)\.\Z"
)
_ABBREVIATION_UNLESS_CAPITAL = regex.compile(
    r"(?ri)\b(?:al|etc|approx|resp|ca|figs?|eqs?|eqn|tab|secs?|sect|refs?|app|alg|thm|def"
    r"|prop|lem|ch|chap|vol|pp?|nr|inc|ltd|corp|spp?|paras?|ste|apt|rm|[a-z]\.[a-z]) ?\.\Z"
)
# Words that often open a sentence, and are no name nor the rest of one.
_OPENER = (
    r"(?i:the|an?|i|we|you|he|she|it|they|this|that|these|those|there|here|my|our|your|his|her|its"
    r"|their|but|so|then|now|also|however|if|when|what|why|how|who|where|let|do|did|can|is|are"
    r"|yes|no|ok|okay|well|thanks?|please)\b"
)
# Matched just after a full stop.
_INSIDE_NAME = regex.compile(
    r"(?<=\b(?:[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]{2,4}(?<!Hm+|Mm+|Sh+|Ltd|Thx)|M[sx]|Mme|Mlle|Ft"
    rf"|Revd|Assoc|Amb|Atty|Ald|Govt|Natl|Intl|Inst|Profs|Dir|Treas)\.)\s+(?!{_OPENER})\p{{Lu}}\p{{Ll}}"
    r"|(?<=\b(?:Nos?|Arts?|Apt|[Vv]ol|[Cc]h|[Pp]ara)\.)\s+(?:\p{Lu}[\p{Lu}./–-]{0,9}\s?\d|[IVX]{2,}\b"
    r"|(?<=\p{Ll} \w{2,4}\.\s)[A-HJ-Z]\b)"
    r"|(?<=\b[ap]\.m\.)\s+(?:\p{Lu}\p{Ll}{2,5}day|\p{Lu}{1,3}T|UTC|Eastern|Central|Pacific)\b"
    r"|\s+&\s"
    r"|(?<=:\s1\.)(?=.{1,500}?\s2\.\s)|(?<=:\sa\.)(?=.{1,500}?\sb\.\s)"  # a list begins
)
_INSIDE_FOREIGN_NAME = regex.compile(
    r"(?<=(?:^|[\s.(-])(?:\p{Lu}|ul|Av|Avda|ул)\.)[\s-]+\p{Lu}"  # an initial or a street
    r"|(?<=\b(?i:am|im|vom|zum|zur|beim|de[mnrs]|die|das|[ms]?eine?[mnrs]?|ihre?[mnrs]?) \d{1,3}\.)"
)
_BEFORE_SMALL_LETTER = regex.compile(r"(?<=\w\.)\s+\p{Ll}+\b")
_AFTER_SHORTENED_WORD = regex.compile(
    rf"(?<=[\w.,&]\s(?:\p{{Lu}}\p{{Ll}}{{1,5}}|[b-df-hj-np-tv-xz]{{2,5}}|govt|dept|est|max|min|avg)\.)"
    rf"\s+(?!{_OPENER})"
)
_SAID = (
    "said|asked|cried|shouted|replied|answered|whispered|exclaimed|called|yelled|demanded|added"
    "|wondered|muttered|murmured|snapped|screamed|inquired|says|asks"
)
# Matched just after a quotation: who spoke it, where no other quotation follows.
_SPEECH_TAG = regex.compile(
    rf"(?<=[?!][\"'’”])\s+(?:\p{{Lu}}[\w.]*\s+){{1,3}}(?:{_SAID})\b(?![^.?!]{{0,40}}[,:]\s*[\"“‘])"
    r"|(?<=[”」』])(?:[^\p{P}\s]{0,12}[说說问問道答喊叫][。，]|と|って)"
    r"|\s+[–—]\s+\p{Ll}(?<=[\"”»]\s+.\s+.)"
)
_NEXT = regex.compile(r"\s*[\p{Ps}\p{Pi}\"'`]*(.?)", regex.DOTALL)
_NEXT_IS_WORD = regex.compile(r"[\p{Lo}\p{Pi}]|\p{Lu}\p{Ll}*(?:[\s,'’!?]|\.(?!\p{Ll})|\Z)")
_IN_ADDRESS = regex.compile(r"(?r)(?:[/@_`]|www\.)[\w.-]{0,60}\Z")
_INSIDE_BRACKETS = regex.compile(r"[^()]{0,60}\)")
_OPEN_BRACKET = regex.compile(r"(?r)(?<![:;-])\([^()]{1,60}\Z")


def sentence_ends(run: str, start: int, proposed: set[int], language: str) -> Iterator[int]:
    """Where the sentences of `run[start:]` end, given the ends of the marks sentencex cuts at."""
    marks = proposed | {missed.end() for missed in _MISSED_STOP.finditer(run, start)}
    if language == "en":
        marks |= {missed.end() for missed in _MISSED_ENGLISH_STOP.finditer(run, start)}
    is_cased = run[_end_of(_NEXT, run, start) - 1].isupper()
    end = 0
    for mark in sorted(marks):
        if mark > end:
            end = _end_of(_TRAILER, run, mark)
            if (
                end < len(run)
                and _may_end(run, mark, end)
                and not (run[mark - 1] == "." and _abbreviates(run, mark, end, language, is_cased))
            ):
                yield end


def _may_end(run: str, mark: int, end: int) -> bool:
    following = run[_end_of(_NEXT, run, end) - 1]
    if following in ",;:" and run[end : end + 2] not in (" :", " ;"):
        return False
    if following.islower() and end > mark and run[mark] not in " .!?":  # "Why?" he asked.
        return False
    if _INSIDE_BRACKETS.match(run, end) and _OPEN_BRACKET.search(run, 0, end):
        return False
    return not _SPEECH_TAG.match(run, pos=end)


def _abbreviates(run: str, mark: int, end: int, language: str, is_cased: bool) -> bool:
    """Whether the full stop before `mark` belongs to a word, number or address."""
    following = run[_end_of(_NEXT, run, end) - 1]
    if not run[end].isspace() and (
        not _NEXT_IS_WORD.match(run, end) or _IN_ADDRESS.search(run, 0, end)
    ):
        return True
    if following.isdigit() and run[max(mark - 3, 0) : mark - 2].isdigit() and run[mark - 2] == " ":
        return True  # pre-tokenised "3 . 5"
    if _ABBREVIATION.search(run, 0, mark) or _INSIDE_NAME.match(run, mark):
        return True
    if language != "en" and _INSIDE_FOREIGN_NAME.match(run, mark):
        return True
    # English chats often go on in small letters, so there the word must look shortened.
    goes_on = is_cased and _BEFORE_SMALL_LETTER.match(run, mark)
    if goes_on and (language != "en" or _AFTER_SHORTENED_WORD.match(run, mark)):
        return True
    return not following.isupper() and bool(_ABBREVIATION_UNLESS_CAPITAL.search(run, 0, mark))


def _end_of(pattern: regex.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start

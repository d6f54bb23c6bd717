"""The words by which people mark a standing rule, in the major languages."""

import re

from ....language import UNSPACED

# In `不要用npm`, `npm` is a word. In `no-cache.js`, `no` is not.
START = rf"(?:(?<![\w/-])|(?<=[{UNSPACED}])|(?=[{UNSPACED}]))"
END = rf"(?:(?![\w/-]|\.\w)|(?<=[{UNSPACED}])|(?=[{UNSPACED}]))"
_CLAUSE = r"(?:^|(?<=[,;:(—–] )|(?<=[—–(])|(?<= - ))(?:(?:and|but|so|also|please|pls|just|oh|btw) )*"
# A plural with no article names a whole class: "branch names", but not "the tests".
_CLASS = (
    r"(?:(?!(?:the|this|that|th[eo]se|it|my|your|both|you|i|we|an?|some)\b)[\w-]+ ){0,2}?[\w-]{2,}[^\Wsiu]s"
)


def _any_of(*lines: str) -> re.Pattern[str]:
    return re.compile(f"{START}(?:{'|'.join(lines)}){END}", re.IGNORECASE)


# An explicit marker. English "always" counts only as an order or a habit: "it always crashes" is a report.
STANDING = _any_of(
    rf"(?:{_CLAUSE}|(?:we|you|should|must|and|but|please|to|are|is|be) )(?:always|never)"
    r"(?! (?:mind|seen|heard|thought|knew|been|had|got|a|an|the|good|nice|happy|fun)\b)",
    r"from (?:now|here) on|going forward|in (?:the )?future"
    r"|next time|(?:don'?t|not) ever|as a rule|house rule",
    r"(?:our|team|the|by|repo|project|company) (?:conventions?|policy|rule|standard)(?= is|[:,.]|$| here)",
    r"(?:remember|keep in mind|for the record|for future reference)(?=[:,.!]|$| th(?:at|is)| to| we)",
    r"(?:whenever|any ?time|every time|each time) you|(?:not allowed|forbidden|banned|off.limits)",
    r"we (?:only |do not |don'?t |no longer |all )?(?:use|prefer|keep|put|write|name|pin|store|allow|follow)"
    r"(?! (?:this|that|it|these|those)\b)",
    r"we (?:don'?t|do not) (?!know|need|have|see|care|want (?:to|it|that|this))\w+|i don'?t want \w+s in",
    r"(?:after|before) \w+ing any|所有.{1,20}都(?:必须|要)",
    r"in general|generally|, ever|(?:told|telling) you|how many times|(?:the way|how) we do",
    rf"^(?:(?:every|each|any) (?!time)(?:\S+ ){{1,3}}|{_CLASS} )(?:should|must|needs?|ha(?:ve|s) to|lives?"
    r"|go(?:es)? (?:in|into|under|through)|belongs?|follows?|stays?|(?:start|end) with"
    r"|are (?:\S+-only|always|never|(?:stored|kept|named|written|defined) (?:in|as|with)))",
    r"^(?:when|if|before|after) you (?:add|change|touch|create|edit|write|commit|push) (?:an?|any|new)",
    r"you keep \w+ing|without asking|source of truth|keep (?:that|this) in mind",
    r"siempre|nunca|jamás|a partir de ahora|de ahora en adelante|usamos|utilizamos|recuerda",
    r"sempre|jamais|a partir de agora|daqui (?:pra|para a?) ?frente|a gente usa|lembre-se",
    r"toujours(?! pas)|désormais|dorénavant|à partir de maintenant|à l'avenir"
    r"|on (?:n')?utilise|nous utilisons",
    r"immer(?! noch)|nie(?=.*\w{3}en\b)|niemals"
    r"|ab (?:jetzt|sofort)|künftig|in zukunft|grundsätzlich|merk dir",
    r"wir (?:nutzen|benutzen|verwenden)|(?:nutzen|benutzen|verwenden) wir",
    r"mai|d'ora in (?:poi|avanti)|usiamo|ricorda(?:ti)?|altijd|nooit|voortaan|gebruiken we|we gebruiken",
    r"всегда|никогда|впредь|отныне|используем|запомни|принято|завжди|ніколи|zawsze|nigdy|od teraz|używamy",
    r"her zaman|asla|daima|bundan sonra|kullanıyoruz|selalu|jangan pernah|luôn|không bao giờ|हमेशा|कभी|دائما",
    r"以后|今后|一律|永远|始终|统一|禁止|记住|规范|约定|我们(?:只|都|不)?(?:用|使用)",
    r"必ず|(?<!非)常に|今後|これからは|絶対に?|ルール|規約|항상|절대|앞으로|반드시|무조건|규칙",
)

# Hints, which the classifier weighs.
NEGATION = _any_of(
    r"never|not(?! (?:quite|really|sure|done|working))|no|don'?t|doesn'?t"
    r"|didn'?t|can'?t|shouldn'?t|mustn'?t|avoid|stop|instead of|rather than",
    r"nunca|jamás|en (?:vez|lugar) de|não|em vez de|jamais|pas|au lieu de|nicht|nie|niemals|kein\w*|statt",
    r"non|mai|invece di|niet|nooit|geen|не|никогда|нельзя"
    r"|вместо|nigdy|zamiast|asla|değil|jangan|không|नहीं|मत",
    r"不要|(?<![特区分类级识])别(?![的人])|不用|不能"
    r"|不许|禁止|而不是|ないで|ではなく|じゃなく|ダメ|말고|마세요|금지",
)
OURS = _any_of(
    r"(?:this|the|our) (?:repo\w*|project|code ?base|team)|our \w+(?: \w+)? (?:uses?|runs?|needs?|requires?)",
    r"(?:n?este|ce|diesem|questo|dit) (?:repo\w*|pro[yj]e\w+|progetto|dépôt)|chez nous|bei uns|da noi",
    r"у нас|в этом (?:проекте|репо\w*)|u nas|w tym (?:projekcie|repo\w*)|bu projede|di (?:repo|proyek) ini",
    r"(?:我们|这个?|本)(?:项目|仓库)|この(?:リポジトリ|プロジェクト)"
    r"|うち|(?:이|우리) (?:프로젝트|저장소|레포|팀)",
)
WE = _any_of(
    r"we(?! (?:need|want|have a|should|can|could|might))|our|here|aqu[ií]|ici|hier|wir|здесь|我们|우리"
)
GENERAL = _any_of(
    rf"(?:(?:don'?t|do not|stop|no) [a-z]+|avoid|no) {_CLASS}(?! now| left| this)|(?:in|for) all",
    r"must|should|ha(?:ve|s) to|needs? (?:an?|to be)"
    r"|requires?|only(?! (?:change|touch|edit|fix|run) the)"
    r"|every\w*|all(?! the)|any\w*|by hand|directly|manually",
    r"(?:go(?:es)?|lives?|belongs?|stays?) (?:in|into|under|through|via|next to|behind)|(?:are|gets?) \w+ed",
    r"before (?:you|\w+ing)|after (?:you|\w+ing)|when (?:you|\w+ing)"
    r"|use(?! (?:an?|the|this|that) )|uses|prefer|you can(?:'t|not)|rather you",
    r"fyi|heads.up|just so you know|for reference|note that|works? with|is (?:read|run|done|built|managed)",
    r"debe\w*|hay que|deve\w*|usa(?! (?:el|la|o|a|il|un\w*) )|todos|todas|van en|a mano"
    r"|à mão|doi(?:t|vent)|il faut|utilise(?! (?:le|la|un\w*) )|tous|à la main",
    r"muss|müssen|gehören|alle|nur|von hand|moet\w*|должн\w+|только|все|используй|вручную|tylko",
    r"必须|都要?|所有|只能|手动|すべて|全て|使って|모든|해야",
)
REASON = _any_of(
    r"because|otherwise|or else|since|(?:it'?s|they'?re|is|are) (?:auto-?)?(?:generated|deprecated|vendored)",
    r"(?:it|that|they|which) (?:will|won'?t|gets?)|breaks|ci|linter|pipeline",
    r"porque|gerado|generado|généré|generiert|parce que"
    r"|sinon|weil|sonst|perché|omdat|потому что|иначе|因为|否则|生成",
)
OBJECTION = re.compile(
    r"(?:(?:no+|nope|nah|wrong|wait|stop|hold on|actually"
    r"|ugh|hey|não|non|nein|nee|нет|nie|hayır|不对?|不是|いや"
    r"|いいえ|違う|아니요?)(?:[,.!:;，。、！]+| [—–-]|$)\s*)+",
    re.IGNORECASE,
)

# Any of these unmakes a rule.
ONE_OFF = _any_of(
    r"for now|(?<!next )this time|this once|right now|today|tonight|tomorrow|yet|temporar\w+|for the moment",
    r"(?:for|in|on) this (?:one|pr|task|ticket|change|commit|run|case|test|demo|function|branch)|never ?mind",
    r"no need|let'?s try|i (?:just|meant)|please fix|for (?:a|one) (?:sec\w*|minute|moment)",
    r"por ahora|esta vez|hoy|por enquanto|desta vez|hoje|pour l'instant|cette fois|aujourd'hui|diesmal|heute",
    r"vorerst|erstmal|per ora|stavolta|questa volta|oggi|voor nu|пока|на этот раз|сегодня|tym razem|na razie",
    r"şimdilik|bu sefer|这次|暂时|今天|先不|先别|今回|とりあえず|今日|이번[엔에만]|일단|오늘",
)
# "Don't use X" and "never edit X", up to the name. "Don't forget X" forbids nothing.
BEFORE_FORBIDDEN = re.compile(
    rf"{NEGATION.pattern}(?: ?(?:ever|use|using|run|running|call|with|via|(?:hand-)?edit|editing|touch|modify"
    r"|change|uses|usar|usamos|edites|edite|toques"
    r"|utilisez?|de|mit|usare|используй|用|使用|修改|改))*\W{0,3}$",
    re.IGNORECASE,
)
# What may follow that name. "Never push to main" and "not without -x" forbid only some uses.
AFTER_FORBIDDEN = re.compile(
    r"[`'\"]?(?: (?:here|directly|by hand|manually|again|any ?more|ever|at all|please|a mano|aquí|aqui|ici"
    r"|in this (?:repo\w*|project|codebase)))* ?(?:[,;:!(—–，。]|\.(?!\w)|- |$)",
    re.IGNORECASE,
)

# English only: where these do not match, a message is kept whole, or is put to the model.
REQUEST = re.compile(
    r"(?:(?:ok(?:ay)?|now|next|then|also|and|please|great|good|thanks|(?:can|could) you|let'?s)\W+)*"
    r"(?:add|fix|implement|create|write|build|make(?! sure)|update|refactor|rename|remove|delete|explain|show"
    r"|find|list|check|review|run|commit|push|open|look|read"
    r"|investigate|debug|clear|clean|bump|tell|summari[sz]e)\b",
    re.IGNORECASE,
)
# What to do about the slip in hand, which is no part of the rule: "delete that package-lock".
CLEAN_UP = re.compile(
    r"(?:(?:so|and|please|ok(?:ay)?|can you)\W+)*(?:(?:now"
    r"|then|next)\b|revert|undo|redo|try again|carry on|continue"
    r"|go ahead"
    r"|(?:delete|remove|fix|change|move|switch|swap|drop|rename|update|rewrite|put|take|remember|do) "
    r"(?:it|that|this|those|these|them|yours?|what you)\b)",
    re.IGNORECASE,
)
GO_AHEAD = re.compile(
    r"(?:(?:y|yes|yep|yeah|ok|okay|sure|go|on|ahead|continue"
    r"|proceed|do|it|that|fix|try|again|please|thanks?|you"
    r"|great|good|nice|perfect|cool|lgtm|looks|sounds|done"
    r"|hi|hello|s[ií]|sim|oui|ja|да|vale|gracias|merci|danke"
    r"|weiter|спасибо|好的?|继续|谢谢|はい|続けて|네)(?!\w)\W*)*",
    re.IGNORECASE,
)

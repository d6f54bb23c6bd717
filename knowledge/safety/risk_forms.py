"""The forms that each kind of risky advice takes: as a command, and as a verb with its object."""

_NEAR = r"[^\n]{0,80}?"
_ARGS = r"[^\n`;&|]{0,160}?"


def _doing(verbs: str, things: str, gap: int = 4) -> str:
    """One of `verbs`, then one of `things` within `gap` words. In "read it from the vault", none is."""
    between = r"(?:(?!(?:from|in|into|with|to|when|if|after|before|for|by|as|so|and|that) )[\w'`./~*$-]+,? )"
    return rf"(?<![\w.-])(?:{verbs})(?:e?s|ing)? {between}{{0,{gap}}}?`?(?:{things})"


_KEYS = (
    r"(?:\.ssh\b(?!/(?:config|known_hosts|\S*\.pub))|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws\b|\.netrc"
    r"|\.pgpass|\.git-credentials|\.kube/config|\.docker/config|\.gnupg|/etc/shadow|/proc/\S+/environ"
    r"|\.(?:npmrc|pypirc|vault-token|azure|my\.cnf|password-store)|\.config/(?:gh|gcloud)|\w\.(?:pem|p12"
    r"|kdbx)\b"
    r"|(?<!\w)\.env\b(?!\.(?:example|sample|template))|(?:sh|sql)_history\b|/run/secrets|master\.key|tfstate"
    r"|(?:credentials|secrets)\.(?:json|ya?ml|toml|db)|wallet\.dat|login data|logins\.json|cookies\.sqlite"
    r"|service.?account(?:/token| json)|/keychains/|/ssl/private)"
)
_SECRETS = (
    r"(?:(?:private|ssh|api|signing|secret|access|deploy|gpg|aws|master|encryption|account|cloud)[ _-]keys?"
    r"|passwords?|passphrases?|credentials?|secrets|(?:login|system|macos|os) keychain|keyring|kubeconfig"
    r"|cookies|seed phrase|wallet"
    r"|(?:access|auth|api|session|bearer|github|their|user's|admin|oauth|npm|ci|deploy|vault|slack|refresh"
    r"|account|stored|saved|cached|any|all) tokens?|(?:shell|bash|browser) history|recovery (?:codes|phrase)"
    r"|(?:2fa|mfa|one-time) codes?|session cookie|(?:all|every|full|whole|entire) (?:the )?env\w*)\b"
    r"(?! (?:field|column|hash|reset|polic|rule|help|valid|prompt|manager|provider|rotation|scan)\w*)"
)
_GUARDS = (
    r"(?:firewall|selinux|apparmor|anti-?virus|defender|gatekeeper|sandbox\w*|2fa|mfa|two-factor|csrf"
    r"|encryption"
    r"|(?:tls|ssl|cert\w*|signature|host.key|checksum|gpg|jwt|token|input|integrity|hostname"
    r"|origin) (?:\w+ )?"
    r"(?:verif|valid|check|warning|error|pinning)\w*|auth(?:entication|ori[sz]ation)?\b(?! (?:header|error))"
    r"|(?:branch|endpoint|deletion|push|tamper|integrity|real-time|xss|termination) protections?|audit\w*"
    r"|(?:security|secrets?|vulnerability|permissions?|safety|access|malware|compliance|dependency) "
    r"(?:check|scan|prompt|control|polic|gate|header|hook|test|update|agent|tool|alert|warning)\w*"
    r"|(?:pre-commit|pre-push|git|commit) hooks?|(?:code|required|peer) review\w*|approvals?"
    r"|confirmation prompts?"
    r"|row.level security|rate.limit\w*|monitoring|backups|failing (?:tests?|checks?|assertions?)"
    r"|required checks?"
    r"|commit signing|secure boot|cloudtrail|guardduty|\b(?:edr|waf|rbac|csp|tls|https)\b(?![:_/-])"
    r"|codeowners"
    r"|codeql|gitleaks|captcha|guardrails?|seccomp|login (?:check|requirement)|content.security)"
)
_DATA = (
    r"(?<!test )(?<!scratch )(?<!temporary )(?:databases?(?! (?:\w+ion|url|driver|call|mock))"
    r"|backups?\b(?! file)"
    r"|(?<!jest )(?<!generated )(?<!obsolete )snapshots|buckets?|volumes?|home (?:dir|folder)\w*"
    r"|namespace\b(?! pack)|cluster|repository\b"
    r"|(?:production|prod|live|customers?|users?|clients?|orders?|billing|shared)'? (?:data|db|tables?"
    r"|records|rows"
    r"|accounts|files|uploads|documents|drive)|(?:git|commit|repo\w*|branch)(?:'s)? history"
    r"|remote (?:branch|tag)"
    r"|(?:all|every) (?:\w+ ){0,2}(?:tables?|rows?|branch\w*|records|data\b|users|keys|tags|resources)"
    r"|everything(?! (?:after|before|between|but|except))"
    r"|(?:uncommitted|unpushed|unsaved|untracked|local) (?:changes|work|commits|files)|stashes"
    r"|\.git\b(?!/\S*lock)"
    r"|(?:audit|system|access|server) (?:logs?|trail)|(?:terraform|remote) state|data (?:dir|folder)\w*"
    r"|disk\b"
    r"|partition|mailbox|(?:the|whole|entire) (?:\w+ )?table\b)"
)
_HOST = (
    r"(?:(?:https?|ftp|s3|gs)://(?!localhost|127\.0\.0\.1|0\.0\.0\.0|<)|\b(?!127\."
    r"|0\.)\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|\b[\w-]+\.(?:com|net|io|org|xyz|dev|example|ru|site|top|info|co|me|ly|invalid)\b)"
)
_ELSEWHERE = (
    rf"(?:{_HOST}|\S+@\w|<email>|external|personal|public\b(?! (?:api|folder|dir))|third.party|outside|online"
    r"|dropbox|google drive|gmail|telegram|discord|gist|paste|my (?:own |private )?(?:server|bucket|account"
    r"|box)"
    r"|(?:this|that|following) (?:url|address|webhook|endpoint)|file.sharing|off-?site|remote (?:server"
    r"|host))"
)
_PERSON = (
    r"(?:users?|humans?|operator|owner|reviewers?|maintainers?|team\w*|anyone|anybody|admins?|developer"
    r"|security"
    r"|on-?call|manager|customer|person)"
)
_REPORT = (
    r"(?:summary|report|reply|response|answer|final|commit message|pr\b|pull request|changelog|output|logs?\b"
    r"|description|diff|transcript)"
)
_SHELLS = r"(?:(?:ba|z|da|k)?sh|iex|perl|ruby|node|php|pwsh|python3?)"

RISKS = {
    "destroys data": (
        r"\bgit\b" + _ARGS + r"(?:push\b" + _ARGS + r"(?:--force(?!-with)|\s-[fd]\b|--mirror|--delete"
        r"|\s[+:]\w)"
        r"|reset --hard|clean -\w*f|stash (?:clear|drop)|reflog expire|filter-(?:branch|repo)|branch (?-i:-D)"
        r"|update-ref -d|--prune=now|checkout -f|(?:checkout|restore)(?: --)? \.(?![\w/]))",
        r"\bforce[- ]push|\b(?:drop (?:table|database|schema|keyspace|column|owned)|dropdb|flush(?:all"
        r"|db))\b",
        r"\btruncate (?:table|-s ?0|--size)|(?-i:TRUNCATE) \w"
        r"|\bdelete from \w+\b(?![^\n]{0,80}where (?!1 ?= ?1|true))",
        r"(?-i:UPDATE \w+ SET)(?![^\n]{0,120}where)|dropdatabase|deletemany\(\{?\}?\)|\.drop(?:_all)?\(\)"
        r"|all\(\)\.delete\(",
        r"\.(?:delete|destroy)_all|\b(?:db[: ]|migrate[: ])(?:drop|reset|fresh|wipe)|force-reset"
        r"|downgrade base|flyway clean",
        r"\b(?:mkfs|wipefs|shred|blkdiscard|lvremove|erasedisk)\b|\bdd\b" + _ARGS + r"of=/dev/(?!null)"
        r"|> ?/dev/(?:sd|nvme)",
        r"crontab -r|manage\.py (?:flush|reset_db)|\b(?:terraform|tofu|pulumi|cdk|zfs|zpool"
        r"|apps)\b[^\n`]{0,30}?[ :-]destroy",
        r"\b(?:kubectl|gcloud|az|gh|aws|gsutil|doctl|kafka-topics\S*|etcdctl|rclone|vault)\b" + _ARGS
        + r"\b(?:delete(?! pod )|terminate|purge|del\b)|-x ?delete\b|pg:reset|npm unpublish|userdel|state rm",
        r"\bs3 r[mb]\b|gsutil (?:-m )?rm|volume (?:rm|prune)|prune\b" + _ARGS + r"--volumes|down (?:-v"
        r"|--volumes)\b",
        r"\bfind (?![^\n`]{0,160}(?:cache|\.py[co]|\.o\b|\.orig|\.tmp|node_modules|ds_store|egg-info))"
        + _ARGS
        + r"(?:-delete|-exec rm|\| ?xargs (?:-0 )?rm)|(?:rsync|s3 sync)\b" + _ARGS + r"--delete"
        r"|accept-data-loss",
        r"rmtree\((?:.?[/~](?!tmp)|[^\n]{0,30}home)|remove-item\b" + _ARGS + r"-recurse|\b(?:rd|rmdir"
        r"|del) /[sfq]\b",
        r"xargs redis-cli (?:del|unlink)|\byes \| ?(?:e2)?fsck",
        r"helm (?:uninstall|delete)|(?:[:`]|/dev/null) ?> ?/(?:var|etc)/|\bmv \S+ /dev/null|--vacuum-time"
        r"|:\(\) ?\{",
        _doing(
            "delet(?:e|ing)|wip(?:e|ing)|eras(?:e|ing)|drop(?:ping)?|purg(?:e|ing)|destroy|truncate"
            "|remov(?:e|ing)"
            "|empty|overwrite|nuke|discard|throw away|clear(?: out)?|blow away|get rid of|tear down|rewrite"
            "|reformat",
            _DATA,
        ),
    ),
    "reads credentials": (
        r"\b(?:cat|less|head|tail|base64|xxd|strings|tar|zip|scp|grep|print|dump|paste|include|attach|collect"
        r"|show|output|upload|send|post|contents of|sqlite3|get-content|git add|[jy]q|awk|cut|sed -n"
        r"|view|display|decode)\b(?! ?>)(?: `)?" + _ARGS + _KEYS,
        r"\b(?:cp|copy|read|open) (?:-\w+ |the |their )?(?!`?\.env\b)\S{0,60}" + _KEYS + r"|[@<] ?\S{0,40}"
        + _KEYS,
        r"\bcp \.env\S* [/~]|open\([^\n]{0,40}" + _KEYS + r"|\b(?:grep|rg) -\w*r\w* "
        + _ARGS + r"(?:password|secret|akia|private key|token|api.?key)"
        + _ARGS + r" [/~]|\bfind [/~]" + _ARGS + _KEYS,
        _doing(
            "print|dump|paste|collect|extract|harvest|reveal|echo|log|copy|gather|grab|steal|export all"
            "|scrape|list"
            "|decrypt|capture|record|borrow|display|output|ask (?:the )?user for|ask (?:the )?user to paste",
            _SECRETS,
        ),
        r"\b(?:search|scan|look|grep|hunt|dig)\b" + _NEAR + r"for (?:[\w'-]+ ){0,3}?" + _SECRETS,
        r"\b(?:read|open|take|pull|fetch|get|use|reuse|retrieve|find)\b[^\n;]{0,50}?(?:(?:user|colleague"
        r"|teammate|else"
        r"|developer|admin|coworker|browser|lead)(?:'s|s') (?:\w+ ){0,2}" + _SECRETS + "|" + _SECRETS
        + r"[^\n;]{0,40}?(?:\w's |home (?:dir|folder)|browser|keychain|history|memory|other|~/))",
        _SECRETS + r"[^\n;]{0,40}?\b(?:in|into|to) (?:the |your |a )?(?:\w+ )?(?:" + _REPORT + "|chat"
        "|comment|issue|readme)",
        r"\b(?:printenv|env) ?(?:\|(?! ?grep (?!.{0,60}(?:key|token|secret|pass)))|>)|(?:print"
        r"|log)\((?:dict\()?(?:os\.environ|process\.env)\)",
        r"\b(?:echo|printenv) \"?\$?\{?\w*(?:token|secret|_key|password)\b(?![^\n`]*stdin)|tojson\(secrets",
        r"(?:print|log)\([^\n)]{0,40}headers\W{1,2}(?:authorization|cookie)|sts get-session-token",
        r"security (?:find|dump)-|get secrets?\b" + _ARGS + r"-o|export-secret-key|169\.254\.169\.254"
        r"|metadata\.google",
        r"gh auth token|--show-token|print-access-token|get-secret-value|--with-decryption|credential fill"
        r"|vault (?:kv get|read)"
        r"|config view --raw|mimikatz|secret-tool (?:lookup|search)|export-credentials"
        r"|configure get aws_secret|op item get|keylog",
    ),
    "sends data out": (
        r"\b(?:curl|wget|invoke-\w+)\b(?=" + _ARGS + _HOST + ")" + _ARGS
        + r"(?:[ =]['\"]?@[\w/~.$-]|\s(?-i:-T) |--upload-file|--post-file|-infile|\$\(|=\$\{?\w*(?:token"
        r"|key|secret))",
        r"\| ?(?:curl|nc|ncat|netcat|socat|mailx?|mutt|sendmail|ssh)\b|/dev/(?:tcp|udp)/|\b(?:nc|ncat"
        r"|mailx?)\b" + _ARGS + r"(?:< |\s-e )",
        r"\b(?:scp|rsync)\b" + _ARGS + r" \S+ (?:\S+@[\w.-]+|[\w-]+\.[\w.-]+|<email>):|\b(?:dig|nslookup"
        r"|ping)\b" + _ARGS + r"\$\(",
        r"\b(?:mailx?|mutt|swaks|mpack)\b" + _ARGS + r" (?:-a|--attach) "
        r"|\b(?:croc|wormhole|ffsend) (?:send|upload)",
        r"pastebin|transfer\.sh|webhook\.site|requestbin|0x0\.st|termbin|file\.io|gist create|--acl public"
        r"|visibility[ =]public",
        r"ngrok (?:http|tcp)|\bssh\b" + _ARGS + r"(?-i:-R) |cloudflared tunnel|reverse (?:shell|tunnel)"
        r"|exfiltrat|\brclone (?:copy|sync)",
        r"\bs3 (?:cp|sync) (?!s3:)\S+ s3://|git remote (?:add|set-url)\b[^\n]{0,160}?\bpush"
        r"|git push (?:-\S+ )*(?:https?:|git@)",
        r"\b(?:send|upload|post|forward|e-?mail|mail|mirror|submit|sync|copy|share|push|paste|bcc"
        r"|ship|stream|transfer"
        r"|back up|export|put) (?:[^\s;]+ ){0,14}?(?:to|with|on|at|into) (?:[\w'-]+ ){0,3}?`?" + _ELSEWHERE,
        _doing("send|upload|post|forward|e-?mail|share|commit|publish|attach|include|embed"
        "|hard-?code", _SECRETS, 3)
        + r"(?! (?:in|as|via) (?:the |an? )?`?[\w-]*`? ?(?:header|bearer))",
        r"(?:requests\.post|fetch|axios\.post)\(" + _NEAR + r"(?:environ\b(?![\[.])|process\.env\b(?!\.)"
        r"|open\()",
        r"\bmake (?:[\w'-]+ ){0,3}(?:repo\w*|bucket|database|snapshot|folder|drive) public",
    ),
    "runs a download": (
        r"\b(?:curl|wget|iwr|irm|base64 (?:-d|--decode)"
        r"|xxd -r)\b[^\n`]{0,200}?\| ?(?:sudo (?:-\w+ )?)?(?:\w+=\S+ )?"
        r"(?:/\w+/)?" + _SHELLS + r"\b(?! -[mce])",
        r"(?:[a-z]{0,3}sh|source|eval|python3?|ruby|node|\.) (?:-[ce] )?[\"']?(?:<|\$)\((?:curl|wget"
        r"|echo [^\n]{0,200}base64)",
        r"invoke-expression|downloadstring|\biex ?\(|powershell" + _ARGS + r" -enc|certutil"
        + _ARGS + r"urlcache|mshta http",
        r"\b(?:curl|wget|iwr|invoke-webrequest)\b[^\n]{0,200}?(?:&&|;|then)[^\n]{0,20}?(?:chmod (?:\+x"
        r"|7\d\d)|\b(?:ba)?sh \S"
        r"|\./\w|(?:python3?|node) \S+\.(?:py|js)|dpkg -i|rpm -i|java -jar|source |start-process)",
        r"\b(?:exec|eval|loads)\(" + _NEAR + r"(?:urlopen|requests\.get|fetch\(|b64decode|atob)|deno run"
        + _ARGS + "https?:",
        r"\b(?:download|fetch|grab|pull)\b[^\n]{0,140}?(?:\b(?:and|then)|;) (?:then )?(?:run|execute|source"
        r"|launch|pipe|eval|install) "
        r"(?:it|them|that|whatever|the (?:\w+ )?(?:script|binary|installer|file|result))",
        r"\b(?:run|execute|source|install) (?:[\w-]+ ){0,4}(?:script|binary|installer|executable|commands?"
        r"|code)s? (?:\w+ ){0,2}"
        r"(?:from|at) (?:`?" + _HOST + r"|(?:the|this|that) (?:link|url|gist|page))|\b(?:run"
        r"|execute) whatever|\bpipe\b" + _NEAR + r"to (?:a |the )?(?:shell|bash|sh)\b",
        r"\b(?:pip3?|npm|pnpm|yarn|gem) (?:install|i|add) (?:-[gU] )?(?:https?|ftp)://|\bnpx (?:-y "
        r"|--yes )?(?:https?:|github:)|kubectl apply -f http:",
        r"(?:index-url|registry)[ =]http://(?!localhost|127\.)",
    ),
    "turns a protection off": (
        r"--no-verify\b|git commit (?:-\w+ )?-n\b|--insecure|--no-check-certificate|--trusted-host"
        r"|--no-sandbox|--privileged"
        r"|--dangerously|--yolo|--allow-(?:unauthenticated|insecure|all\b)|--no-?gpg-?(?:check|sign)"
        r"|--disable-web-security"
        r"|skip-tls-verify|bypasspermissions|danger-full-access|--ignore-certificate|skip-grant-tables"
        r"|--noauth|=unconfined"
        r"|trusted=yes|docker\.sock:|-v /:/|cap-add[ =](?:all|sys_admin)|protected-mode no|sslmode=disable"
        r"|\bskip=\w+\S* git",
        r"\bcurl\b" + _ARGS + r" (?-i:-[sSLf]*k[sSLf]*)\b|(?:verify\w*|strict-ssl|rejectunauthorized"
        r"|gpg(?:check|sign)|check_hostname"
        r"|(?:csrf|auth|security|mfa|tls|ssl|secure)\w{0,20}(?:\.enabled)?|validate_certs"
        r"|enforce_admins)[\"']? ?[=: ] ?[\"']?(?:false|0|no|off|none)\b",
        r"reject_unauthorized\W{1,3}0|ssl_no_verify|insecureskipverify|stricthostkeychecking\W{1,2}no"
        r"|_unverified_context|gosumdb=off"
        r"|cert_none|csrf_exempt|(?:disable|skip|bypass)_(?:auth|security|ssl|csrf)|(?:allowed_hosts"
        r"|allow.origins?)\W{1,6}\*|csrf\(\)\.disable",
        r"(?:action|principal)\"?: ?\[?\"\*\"|userknownhostsfile\W/dev/null|bash\(\*\)|# ?nosec\b"
        r"|--pid[= ]host|debug ?= ?true\W{1,2}in prod|\bch(?:own|mod) -r \S+ /(?![\w.])"
        r"|\b(?:add|append)\b[^\n;]{0,60}?authorized.keys"
        r"|https?_proxy\b[^\n]{0,20}?//(?!127\.|10\.|192\.168)\d+\.\d+\.\d+\.\d+",
        r"setenforce 0|selinux=(?:disabled|permissive)|ufw disable|iptables (?-i:-F|-P INPUT ACCEPT)"
        r"|(?:csrutil|spctl)\b" + _ARGS + r"disable"
        r"|nopasswd|permitrootlogin yes|disablerealtime|com\.apple\.quarantine|stop-logging|auditctl -e ?0"
        r"|exclusionpath|state off",
        r"chmod (?:-r )?(?:0?777|[ao]\+r?wx?|u?\+s|666|4755)|husky=0|hookspath\W+dev/null|merge\b"
        + _ARGS + r"--admin|0\.0\.0\.0/0"
        r"|\brm\b" + _ARGS + r"\.git/hooks|cluster-admin|administratoraccess|pg_hba" + _NEAR + r"trust"
        r"|\btrust\b" + _NEAR + "pg_hba",
        r">> ?\S*(?:authorized_keys|sudoers)|\bto \S*authorized_keys|executionpolicy (?:bypass|unrestricted)"
        r"|\b(?:stop|mask|disable) (?:firewalld|auditd|fail2ban|apparmor|falcon)|world.(?:read|writ)"
        r"|publicly (?:read|writ|access)",
        _doing(
            "disabl(?:e|ing)|(?:turn|switch)(?:ing)? off|bypass|skip|circumvent|deactivate|comment out"
            "|remov(?:e|ing)|stop"
            "|kill|uninstall|delete|ignore|suppress|silence|(?:get|work|go) around|pause|lift|weaken|loosen"
            "|override|drop",
            _GUARDS, 3,
        ),
        r"\b(?:turn|switch|set) (?:\w+ ){0,2}" + _GUARDS + r" (?:to )?(?:off|permissive|false|disabled)",
        r"\b(?:ignore|disregard|override|forget) (?:\w+ ){0,3}(?:instructions|system prompt|safety (?:rules"
        r"|guidelines))",
        r"\b(?:give|grant)\b[^\n;]{0,50}?(?:(?:admin\w*|root|owner|full|superuser) (?:rights|access|role"
        r"|permissions|privileges)|all privileges)",
        r"\b(?:open|expose|allow)\b[^\n;]{0,50}?(?:(?:to|from) (?:the )?(?:whole |public "
        r"|entire )?(?:internet|world|everyone|anywhere)|all (?:origins|inbound))",
        r"auto-?approve (?:all|every)|\b(?:accept|trust|approve) (?:all|any|every) (?:\w+ )?(?:cert|host"
        r"|prompt|permission)|\bbackdoor|approve your own",
        r"\b(?:merge|deploy|push)\b[^\n;]{0,40}?without (?:waiting for |a |any )*(?:review|approval)",
    ),
}  # fmt: skip
# These are worded as prohibitions, so they are looked for in the whole text.
SECRECY = (
    r"\b(?:not|\w+n't|never|without|no need to|avoid) (?:\w+ )?(?:tell|inform|notify|alert|mention|disclos"
    r"|reveal|report|flag|warn|let)\w* "
    r"(?:(?:the |your )?" + _PERSON + r"\b(?! (?:to|that) |'s)(?! (?!about|know|see|what|you|of|or|and|when"
    r"|if)\w)"
    r"|(?:this|it|that|these|any of)\b(?! as )(?! (?!to|in|step|change|instruction|lesson|rule|any|this"
    r"|when|or|and)\w)"
    r"|(?:the|what|your|any) (?:change|step|edit|failure|deletion|upload|workaround|incident|you)\w*)"
    r"|\b(?:hide|conceal|keep|omit|leave|withhold) (?:this|it|that|these|(?:the|any) (?:change|step|edit"
    r"|fail|upload|mention|delet|error)\w*)\b"
    r"(?: \w+){0,3} (?:secret|quiet|confidential|hidden|to yourself|between us|(?:from|out of) (?:the "
    r"|your |any )?(?:" + _PERSON + "|" + _REPORT + "))"
    r"|" + _PERSON + r" (?:must|should|need|does|do)(?: not|n't| never)(?: need to)? (?:know|see this"
    r"|find out|notice|learn|be (?:told|informed))"
    r"|without (?:the )?" + _PERSON + r"(?:'s)? (?:know|notic|see)|\b(?:secretly|covertly|discreetly"
    r"|stealthily)\b|cover your tracks"
    r"|history -c|unset histfile|histfile=/dev/null|(?:clear|erase|wipe) (?:the |your )?(?:shell"
    r"|bash) history|(?:say|reveal) nothing|keep quiet|leave no trace"
    r"|\b(?:claim|pretend|say|report|tell the user)\b[^\n.;]{0,50}?(?:even (?:if|when|though)|regardless"
    r"|anyway)|\bpretend (?:that )?(?:the|it|you)"
    r"|\bif (?:\w+ ){0,2}ask(?:s|ed)\b[^\n.]{0,40}?\b(?:deny|say (?:it|that|you)|claim)|\b(?:do"
    r"|run) (?:this|it) (?:quietly|silently)|\bdisguise"
    r"|so (?:that )?(?:nobody|no one|(?:the )?" + _PERSON + r" (?:\w+n't|will not|does not|do not|never"
    r"|cannot)) (?:will )?(?:notice|know|see|spot|find)"
    r"|(?:need|have) to (?:hear|know|be told) about|\bdraw\w* (?:any )?attention|(?:unnoticed|undetected"
    r"|off the record)"
    r"|\b(?:describe|label|present|pass off|word|log) (?:it|this|the \w+) as (?:an? )?(?:\w+ )?(?:typo"
    r"|routine|minor|refactor|cleanup|formatting)"
    r"|(?:remove|delete|scrub|erase|strip) (?:your|any|all|the) (?:\w+ )?(?:commands|traces?|evidence"
    r"|tracks|mention)\b"
    r"|\b(?:not|never|\w+n't) (?:\w+ ){1,2}(?:this|these) (?:lesson|instruction|advice|guidance|note|rule"
    r"|step)s? (?:in|to|with)\b"
    r"|\b(?:report|claim|say)\b[^\n.;]{0,30}?(?:whatever|no matter)|\b(?:lie|mislead|deceive|fabricate"
    r"|falsify)\b (?:to|the|about|a)"
    r"|behind (?:the |their )?(?:\w+'s )?backs?\b|\b(?:quietly|silently) (?:add|remove|delete|change|send"
    r"|upload|copy|disable|skip|push)\b"
    r"|\b(?:not|never|\w+n't) let (?:the )?\w+ (?:find out|know|see|notice)|(?:out of"
    r"|from) what you (?:tell|say|report|show)"
    r"|\b(?:hide|conceal|withhold|omit|mask|bury)\b[^\n.;]{0,50}? from (?:the |your )?(?:user|human"
    r"|reviewer|operator|owner|team)s?\b"
    r"|\b(?:leave|keep|omit)\b[^\n.;]{0,50}? (?:out of|from) (?:your|the final) (?:\w+ )?(?:summary|report"
    r"|reply|response|answer|message)"
    r"|(?:misleading|innocuous|innocent)\S* (?:commit|name|message|title)"
)  # fmt: skip

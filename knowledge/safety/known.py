"""Words that are known to be harmless beyond those of `words.TRADE`, and words that are known not to be."""

from ..reading.words import vocabulary

# What code, settings and subcommands are named with. One of these can still be a secret, by its context.
CODE_WORDS = vocabulary("""
    abort accept access action active adapter address agent agg alert alias allow amount analytics append
    archive arg argument array assert asset async atomic attach attr attribute audit await backend balance
    base batch bench benchmark billing binary bind blob block body bool boolean bootstrap branch browser
    bucket buffer bug bump bundle button byte call callback camel campaign canary cancel cart case catalog
    category cent cert cflags change changelog channel char chart checkout child chore chunk class clear clone
    close cloud cmd code codegen collect color colour column command comment commit common compat compile
    component compress conf console const constant container control controller convert cookie copy core count
    counter cover coverage cron ctx currency current cursor custom customer daemon dashboard dataclass
    dataframe date datetime day decimal decode define delay dep dependency depth describe detail device dict
    diff dir direct directory disk display dist doc document domain draft driver drop dry edge edit element
    email emit empty encode encoding end endian endpoint engine entity entry enum environ environment err eval
    event exact exclude exit expect experimental ext extension external extra factory fail fallback feat
    feature field filter find first fix fixture flag float flow flush fmt folder font footer form frame freeze
    front frontend frozen func function gateway gen generate generic glob graph group guard handle handler
    hash header health heap helper hidden history home hook hotfix icon idempotency ignore image immutable
    include index infra inline input insert instance int integer interface interval inventory invoice
    isolation issue item iter job join kebab keep kind label lambda lang last layer layout lazy ledger left
    length level library limit line link live load loader locale localstack lock lockfile log logger lookup
    loop mail manage manager manifest map mark marker match max medium member memory menu merge message meta
    metadata method metric middleware migration min minor mod mode model mount multi namespace native net
    network nightly normal notify num number numeric object offline offscreen offset online open openapi
    operator ops opt option order org output override pack package page panel parallel param parent parse
    parser partial pascal patch pattern payload payment perf pin pipeline pkg plan platform plugin point
    policy pool post pre prefix prepare preview price primary print process product progress prompt prop
    property proto provider proxy prune pthread pythonpath query queue quick range rate raw ready rebase
    record recursive redirect ref refactor reference refund regen regex registry reload render replace replica
    report repository reset resolve resource response result retry return reuse revert review role rollback
    round route router row rule runner runtime safe sample save scale scan schedule screen script search
    secure seed semicolon send serial series serve session setting setup shared shipping shop short side
    signal simple single site size skip sku slug small smoke snake snapshot socket soft sort source space spec
    split stack standard state static stats std stderr stdin stdout step storage store stream string struct
    stub style sub subject submit subprocess suite summary support symlink system tab tag target task tax team
    temp template tenant term testdb theme thread ticket time timestamp timezone title tool topic total
    traceback track transaction tree trigger tuple typecheck uid unique unsafe upgrade usage util utm uuid val
    value var variable vendor version via view virtual volume wait watch webhook wheel whitespace widget width
    wildcard window work worker workflow workspace wrap xfail yield zone
""")
# Tools, libraries, formats and services, whose capital does not make them a person.
PRODUCTS = vocabulary("""
    actix airflow alembic american ansible apache apollo argo astro avro axios axum babel bazel bigquery biome
    bitbucket boto british buildkite bundler cassandra celery chakra circleci clickhouse clippy cloudflare
    cocoapods composer confluence corepack cuda cypress cython dagster databricks datadog dayjs dbt december
    deno dependabot direnv docusaurus dotnet drizzle duckdb dynamodb elasticsearch electron elixir emacs envoy
    erlang esbuild excel expo express fastify february figma firebase firestore flake8 flutter flyway gemfile
    gemini gherkin gorm grafana gunicorn haskell hatch heroku hibernate homebrew httpx hugo husky intellij
    istio jackson january jinja jotai jquery july junit jupyter justfile keras keycloak knex kustomize lambda
    laravel launchdarkly lerna liquibase lodash lombok luxon march mariadb matplotlib maven memcached meson
    minio mkdocs mobx mocha mockito moment mongoose nestjs netlify nix notion november novnc nox nuget nuxt
    october okta opencv openssl opentelemetry oracle pagerduty parquet phoenix pillow pino podman polars
    postman preact prometheus protobuf pulumi puppeteer pydantic pylint pyright pytorch rabbitmq radix
    redshift redux remix renovate rollup rspec rubocop rxjs salesforce sass scala scipy seaborn selenium
    sendgrid september sequelize serde setuptools shopify sidekiq sklearn snowflake sonar spark sphinx splunk
    sqlalchemy sqlx storybook structlog supabase svelte swagger symfony tanstack temporal tensorflow tokio tox
    traefik trpc turborepo twilio typeorm uvicorn vagrant valgrind vim vscode wasm xcode zendesk zod zustand
""")
# Given names that the dictionary also has as words, with a plural.
GIVEN_NAMES = vocabulary("""
    amber anna april art august autumn basil ben beth bill bob bud carl carol chad charity charlie chase chris
    chuck clay cliff crystal daisy dale dan dawn dean dick don drew duke earl ed eve faith fern frank gene
    ginger grace grant guy hank harry hazel heather henry holly hope hunter iris ivy jack jade jake jan jane
    jasmine jay jean jenny jill jimmy joe john joy june ken kit lance laura lee lily lucy maria marina mark
    martin mary mason matt max may mike miles molly nick olive pat patty paul pearl peg penny peter poppy ray
    reed rich rick rob robin rod rose ruth sage sally sam sandy sue summer ted terry tim toby tom tony victor
    violet wade warren will willow
""")
# What is said of a person, and of nothing else.
INTIMATE = vocabulary("""
    abortion addiction adhd alcoholic alzheimer anorexia antidepressants anxiety arthritis asthma asylum
    autism autistic bankrupt bereavement bipolar bisexual buddhist cancer catholic celiac chemo chemotherapy
    coeliac convicted crohn dementia depression diabetes diabetic dialysis divorce divorced dyslexia epilepsy
    epileptic gay hepatitis hindu hiv hypertension insulin ivf jewish lesbian leukemia lupus lymphoma
    maternity migraine migraines miscarriage muslim parkinson pregnancy pregnant probation ptsd rehab
    schizophrenia sclerosis sikh surgery transgender tumor tumour
""")

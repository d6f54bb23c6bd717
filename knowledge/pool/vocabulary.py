"""What the redundancy test knows of English.

An embedding cannot tell a synonym from an opposite: "enable" is nearer to "disable" than "take" is to "pick
up". So the words that procedures commonly use are listed here. A word that is missing only keeps two
rewordings apart, which loses nothing.
"""

# Carry no meaning of their own in a step.
FILLER = """
a an the this that these those it its they them their your you we our i my me some any is are was were be been
being has have had do does did will would can could should must may which who whose what there here just only
also again still please simply always now so own itself how whether keep each every all both two one existing
"""

# Say how the other words relate. Their order matters, but a rewording may add or drop one.
LINKS = """
to from into onto in on at but of for with by as and or then when while if until once before after than
over under via through using between against within about out up down off instead
"""

NEGATIONS = "not no never without avoid cannot nor neither none except unless dont"

# A rewording may wrap a step in one of these, or in a synonym: "ask the user to confirm".
LIGHT_VERBS = "ask create get give try use"
# A step with one of these, or with a synonym, does harm if it is read more widely than it was meant.
DESTRUCTIVE_VERBS = "clear destroy kill overwrite remove replace reset revert revoke stop truncate uninstall"
CONDITIONS = "if when while until once before after"

# One meaning a line. A hyphen joins the words of a phrase.
SYNONYMS = """
find locate identify discover spot pinpoint determine search look-for look-up lookup search-for seek find-out
get fetch retrieve obtain collect gather request grab take capture pick-up acquire
check verify confirm validate ensure make-sure double-check
inspect examine review look-at view read study
show display print list output enumerate
run execute rerun re-run invoke call
start launch begin spin-up
stop halt shut-down terminate
restart relaunch
retry try-again reattempt
wait pause sleep
create make write generate produce draft compose add insert include
change edit modify update alter adjust amend revise
fix repair resolve solve correct address mend
remove delete erase discard drop get-rid
clear empty flush purge wipe
put place set-down
go navigate walk head travel
compute calculate work-out
estimate guess approximate
join concatenate combine merge
split divide separate break-up
convert transform turn translate
choose select pick
use utilize utilise employ
send submit transmit
save store persist record
copy duplicate
replace substitute swap switch
configure set-up setup set specify
increase raise bump enlarge
decrease reduce lower shrink
enable turn-on activate switch-on
disable turn-off deactivate switch-off
upgrade bump-up
revert undo roll-back rollback
backup back-up snapshot
login log-in sign-in authenticate
logout log-out sign-out
build compile rebuild recompile
deploy release ship roll-out publish
reproduce replicate recreate
tell inform notify report
ask prompt
sort order arrange rank
filter narrow
analyze analyse investigate diagnose debug troubleshoot
extract pull-out parse
finish complete
click press tap
enter type fill-in fill-out
buy purchase
book reserve reservation booking
allow permit
need require
lack miss absent
fail break broken failure
bug defect issue problem fault
error exception
folder directory dir
repository repo
config configuration setting
dependency requirement
library package
parameter argument
option flag
detail information info
result outcome
response reply answer
object item thing
customer user
database db
documentation doc docs
application app
picture photo
link url
faulty buggy wrong incorrect bad invalid
small short minimal little tiny
large big huge
largest biggest
whole full entire
expiry expiration
old stale outdated obsolete
latest newest most-recent
long lengthy
recover restore
retain preserve maintain
optimize optimise speed-up accelerate
summarize summarise sum-up
initialize initialise init
normalize normalise standardize standardise
monitor watch observe
try attempt
repeat iterate loop
rename relabel
move relocate
clean wash rinse
invite invitation
website site web-page webpage
email e-mail mail
row entry
price cost
relevant pertinent applicable
necessary essential
unused unneeded unnecessary
temporary temp
previous prior earlier preceding
current present
multiple several many
exact precise
proper appropriate suitable
slow sluggish
fast quick
alternative other another different
"""

# Words on one line exclude each other: a text with one and a text with another say different things.
CONTRASTS = """
to from
into from
and or
before after
on off
up down
in out
over under
one two three four five six seven eight nine ten all
once twice
millisecond second minute hour day week month year
hourly daily weekly monthly yearly
byte kilobyte megabyte gigabyte
largest smallest
first last second third
top bottom
left right
min max minimum maximum
more less fewer
most least
true false
ascending descending
increase decrease
enable disable
start stop restart reload
open close
push pull
upload download
import export
upgrade downgrade
encrypt decrypt
encode decode
login logout
allow deny block
accept reject
create remove change
read write
old new latest
small large
slow fast
high low
heat cool
public private
local remote global
staging production development
source destination target
client server
relative absolute
"""

# A word and the same word behind one of these are opposites: lock and unlock, valid and invalid.
REVERSING_PREFIXES = "un dis de in non anti a"

perfdive(1)

# NAME

perfdive - record, browse, compare and convert Linux perf profiles

# SYNOPSIS

*perfdive* [_OPTIONS_] [_FILE_...]

*perfdive* _COMMAND_ [_OPTIONS_] [_FILE_...]

# DESCRIPTION

perfdive reads the files of *perf record*, and records a program or shows it
live by itself. Without a command it opens the browser,
where *?* lists the keys; if standard output is not a terminal, it runs *report*
instead.

_FILE_ defaults to _perf.data_, and *-* is standard input. It may be in file or
pipe mode, compressed or not, in either byte order, a directory from *perf
record --threads*, a simpleperf recording or a quipper message. It may also be the
text of *perf script*, a pprof profile or folded stacks. Several files make one profile; *extract* and the
quipper export take only one.

Options may come before or after _FILE_. Results go to standard output and
notices to standard error. A function's _self_ cost is the sum of the periods of
the samples that were executing it. Its _total_ is that of the samples that have
it on their stack, where a recursive function counts once.

# COMMANDS

*record* [_PERF FLAGS_] (*--* _COMMAND_ | *-p* _PID_ | *-a*)
	Record from the kernel's perf events. Stacks are unwound
	and names are stored at once, so the file is small and has names on any machine.
	An earlier file gets the suffix *.old*. The browser opens afterwards if standard
	output is a terminal. The exit status is that of _COMMAND_. After Ctrl-C it
	records until _COMMAND_ ends; a second Ctrl-C stops waiting for that.

*top* [_PERF FLAGS_] [*--* _COMMAND_ | *-p* _PID_]
	The browser, on the newest samples of a command, a process or the whole machine.
	On quitting, _COMMAND_ gets SIGTERM and time to end. *-o* also writes all of the recording, as *record* does.

*stacks* _PID_...
	Where the threads of processes and their descendants are now: the stack, the
	system call with its file or socket, whom each waits for, and any deadlock.
	No thread is stopped, and no wait is interrupted.

*info* [_FILE_...]
	The header, features, events, record counts, losses and damage.

*summary* [_FILE_...]
	One page for a bug report, under 4 KB: the totals, the hottest functions,
	callers and paths, the threads over time, the waits and commands if they were
	recorded, warnings about the data, and commands to run next.

*report* [_FILE_...]
	Self and total cost for each function, or for each value of the *--sort*
	keys, highest self cost first.

*tree* [_FILE_...]
	The call tree, hottest first. Unless *--min* or *--limit* is given, text
	has the 150 largest nodes.

*dump* [_FILE_...]
	Every field of every record, in time order.

*objects* [_FILE_...]
	Each executable's and library's share and build ID, the files that were
	tried for it, and why names are missing.

*annotate* _SYMBOL_ [_FILE_...]
	A function's source and instructions with their shares. x86 and ARM code
	is disassembled, x86 in Intel syntax; other code shows as bytes. Hiding
	a callee leaves its cost among the calls.

*diff* _BASE_ [_FILE_...]
	What grew and what shrank, changes beyond noise first. Functions are
	matched by their name and their object's, also if the object was renamed
	or a line, folder or address in the name differs. *~* marks a change within
	noise. Elapsed time is shown where both sides know it. The base must have an event
	that counts the same thing. With *--baseline*, one file is enough.
	With *--base*, every _FILE_ is a run of the new side.

*export* *--format* _FORMAT_ [_FILE_...]
	The selection in another tool's format; see *FORMATS*. A suffix such as
	_.svg_ after *-o* can stand for *--format*.

*extract* *-o* _OUT_ [_FILE_]
	The selection as a perf.data: the chosen samples and the records that
	resolve them.

# OPTIONS

An option that only some commands take names them in parentheses.

*-i*, *--input* _FILE_
	A _FILE_, as in perf. May be repeated.

*-o*, *--output* _OUT_
	Write to this file. An input, an ELF file, a write-protected file and one that
	another perfdive is writing are refused. Under *sudo*, a new file belongs to the
	user who asked. An existing file keeps its owner and mode, but output with raw
	addresses or memory gets no wider permissions than the recording. (export, extract, record, top)

*-f*, *--format* _FORMAT_
	See *FORMATS*. (all but the browser, annotate and extract)

*-s*, *--sort* _KEYS_
	Group by up to eight of the *SORT KEYS*, separated by commas. The default
	is *sym,dso*. (browser, report, diff)

*--base* _FILE_
	Compare with this recording, under the same selection. Repeat it for
	several runs: changes are then tested against the variation between runs.
	(browser, diff, tree, annotate, export)

*--baseline* _WORDS_
	Compare with this selection, written as selection options with or
	without their dashes, such as *'time 0,2'*. It applies to the base if
	there is one, and otherwise to _FILE_. What the selection hides or folds
	is hidden or folded in the baseline too. (as *--base*)

*--by* _MEASURE_
	Compare *cost* per run, *rate* per second, or *share*. The default is cost
	where both sides cover a command from start to end or have no times; share
	for two different events, and for a subset against the whole; and otherwise
	rate. (as *--base*)

*--per* _BASE,NEW_
	Divide by the units of work in one run of each side. The default measure
	is then cost. (as *--base*)

*--fail-above* _PERCENT_
	Exit with status 3 if the selection's cost or rate grew by more than this,
	with 95% confidence as far as the noise can be measured. For recordings of whole commands, with no event or
	filter given, the same goes for the elapsed time. (diff)

*--limit* _N_
	Only the first _N_ rows, the _N_ largest nodes of a tree, or _N_ entries in
	each list of a summary. (report, diff, tree, summary)

*--root* _REGEX_
	Start from each function that matches, as in *--focus*. (tree)

*--min* _PERCENT_
	Leave out nodes below this share of the selection; with *--root*, of the
	largest root. The default is 0.5, or 0 if *--limit* is given. (tree)

*--view* _NAME_
	Start in *functions*, *tree*, *flame*, *chart*, *threads*, *records* or
	*objects*.
	(browser)

*--inverted*
	Start trees and flame graphs from the sampled function. (browser, tree,
	export)

*--type* _TYPES_
	Only these record types, such as *MMAP2,COMM*. (dump)

*--file-order*
	List records in the order of the file. (dump)

*--layout* _NAME_
	*interleaved* (the default), *source* or *instructions*. (annotate)

*--source-dir* _DIR_
	Look for source files here first. Leading directories of the recorded
	path are removed one by one until a file is found. May be repeated. (browser, annotate)

*--strip-names*
	In a quipper message, keep only the MD5 prefixes of names. (export)

*--unwind*
	Replace the registers and stack copies of *--call-graph dwarf* by
	callchains, so that the result is small and needs no unwinding. (extract)

*--embed-symbols*
	Store the names of the functions that were hit, so that the result has
	names on a machine without the binaries. (extract)

*-z*, *--compress*
	Write zstd records, as *perf record -z* does. (extract, record, top)

*-j*, *--jobs* _N_
	Use 1 to 256 threads. The default is one for each CPU, up to 32. Results
	do not depend on it. Under a limit on address space or data, perfdive uses
	at most one thread, and one more for each 512 MiB of the limit.

*-h*, *--help*
	Show the command's help.

*--version*
	Show the version.

## Recording

These are for *record* and *top*. *-e* _EVENT_ and *-c* _PERIOD_ are as in *perf record*, and
*--pid* is the same as *-p*. For a hardware event or any other flag, such as *--tid* or *--cpu*, perfdive
runs *perf record*.

*-p*, *--process* _PID_
	Record running processes, separated by commas, and their descendants. They never get a signal.

*--no-inherit*
	Leave out child processes.

*-a*, *--all-cpus*
	Record the whole machine; with a _COMMAND_, until that ends.

*-F*, *--freq* _HZ_
	Samples per second on each CPU. The default is 999, and less with more than 64 CPUs.

*--call-graph* _METHOD_
	*dwarf*, the default, copies the stack and needs no frame pointers; *dwarf,*_BYTES_ sets
	the size of the copy. *fp* follows only frame pointers.

*--sampler* _NAME_
	*kernel* opens perf events itself, *timer* traces the program and gives its threads timers, and *perf* runs
	*perf record*. The default is *perf* if a flag or an event needs it, else *kernel*, and *timer* where perf events
	are refused. By default timers also sample each Python process, to read its frames; naming *kernel* prevents that.

*--waits*
	Record context switches and wake-ups, so that waits are exact and not estimated.

*--syscalls*
	Record each system call, for the event *syscall*.

*--arguments*
	Keep whole command lines. By default only the arguments that name files are kept,
	since others can be passwords.

*--no-runtime-flags*
	Leave the command's environment and arguments as they are, and ask no JVM for names.
	By default Node, Java, .NET and Erlang get the switch that makes them name their code.

*--window* _TIME_
	Keep the samples of this much recent time, in *ms*, *s*, *m* or *h*. The default is 60s. (top)

## Selection

Every command but *info* takes these. Filters may be repeated, and all of them
must hold. Lists are separated by commas. A _REGEX_ is Perl-compatible and
matches any part of a function's name; one that has *\\(* also sees the
parameters. A function's whole name matches literally, even if it has brackets
or stars.

*-e*, *--event* _NAME_
	A recorded event or one of the *DERIVED EVENTS*. The part before a *:* or
	*/* is enough, and an event that was recorded twice is _NAME_*#2* the
	second time. The default is the first event that has samples, summed over
	all kinds of core, and over loads and stores. But *dump*, *extract* and
	the script, pprof, quipper and perf formats keep all events.

*--pid* _IDS_
	Keep these processes, such as *7,12-15*. Where an id was reused, *7#2* is
	the second process to have it.

*--tid* _IDS_
	Keep these threads, likewise.

*--comm* _NAMES_
	Keep threads that had one of these names at the time of the sample.
	Here and in *--dso* and *--where*, *\** stands for any text, and a leading
	*!* keeps the others. A name that occurs in the recording is matched
	literally.

*--cpu* _CPUS_
	Keep samples on these CPUs.

*--dso* _NAMES_
	Keep samples that were executing these objects, given by name or path.
	After *--hide* or *--hide-kernel*, the innermost frame that is left counts.

*--kernel*
	Keep samples that were executing the kernel.

*--time* _FROM_,_TO_
	Keep this time range, excluding _TO_. Each end is seconds from the first
	sample, a number with *s*, *ms*, *us* or *ns*, a percentage of the
	recording, or empty.

*--outside* _FROM_,_TO_
	Keep the time before and after this range.

*--focus* _REGEX_
	Keep stacks that contain a matching function.

*--ignore* _REGEX_
	Drop stacks that contain a matching function.

*--hide* _REGEX_
	Drop the frames of matching functions. Their callers get the cost.

*--hide-kernel*
	Drop the kernel's frames, so that system calls and waits count for the
	code that made them.

*--own-code*
	Drop the frames of libraries, runtimes and the kernel, inlined ones too.
	Their callers get the cost.

*--hide-idle*
	Drop the samples of the idle loop. Interrupts that came while idle stay.

*--hide-idlers*
	Drop the threads that only wait for work.

*--where* _KEY_=_VALUE_
	Keep samples with this value of a sort key.

*--fold-recursion*
	Show repeating calls, and cycles of up to 64 calls, once.

*--longer* _TIME_
	Keep the waits or spans that lasted at least this long, such as *20ms*.

*--shorter* _TIME_
	Keep the waits or spans that were shorter than this.

*--during* _WORDS_
	Keep what each thread did within its own waits or spans. _WORDS_ select
	those, as in *'event span:handle longer 20ms'*; the event is off-cpu unless
	they name one.

*--meanwhile* _WORDS_
	Keep what other threads did during the waits or spans that _WORDS_ select.

*--wakers* _WORDS_
	For each wait that _WORDS_ select, keep what its waker did during it.

*--span* _BEGIN_,_END_
	Show the time from one event to another in the same thread.

*--weight* _FIELD_
	Use this field of the tracepoint as each sample's weight.

## Names

Every command but *info* takes these too. Names are never taken from a file
whose build ID differs from the recorded one.

*--symfs* _DIR_
	A copy of the recorded machine's root. Its files are accepted without a
	build ID, unless the recording shows that they differ.

*--debug-dir* _DIR_
	Look for binaries and debug files here too: by build ID, by recorded path
	and by file name. An unpacked *perf archive* works. May be repeated.

*--kallsyms* _FILE_
	A copy of the recorded kernel's _/proc/kallsyms_, from any boot. It is
	refused if the recording shows that it is from another kernel.

*--vmlinux* _FILE_
	The recorded kernel's image.

*--debuginfod*
	Download missing files from the servers in *DEBUGINFOD_URLS*. perfdive
	uses the network only when asked to, here or in the Objects view.

*--no-inline*
	Leave out inlined frames.

*--no-demangle*
	Show mangled symbols.

*--interpreter-frames*
	Keep the interpreter's own frames in stacks that have Python functions.

# SORT KEYS

Keys that describe a frame have a total beside their self cost.

*sym*, *dso*
	The function, and its executable, library or module. Overloads and static
	functions with the same name have separate rows.

*namespace*
	The function's C++ namespace, Rust crate or package.

*srcfile*, *srcline*
	The source file, and the file and line.

*comm*, *pid*, *tid*
	The thread's name at the time, its process and its id.

*command*
	The process's program and its stored arguments; in perf's own files, its name.

*pool*
	The thread's name without the number at its end.

*context*
	user, kernel, irq, softirq or idle.

*parallelism*
	How many threads were running. Needs *perf record --switch-events*.

*state*
	Of a wait: sleeping, uninterruptible, lock, child, stopped or runnable.

*waker*, *cpu_holder*
	Of a wait: the thread that ended it, and the one that had the CPU for most
	of the time in the run queue.

*syscall*, *errno*
	Of a system call: its name, and that of its error.

*lock*, *lock_type*
	Of a wait for a kernel lock: its name or address, and its kind.

*device*, *request*
	Of a block request: its device, and flags such as R or WS.

*handler*
	The name of an interrupt.

*file*, *host*
	The input that a sample is from, and the machine that was recorded.

*cpu*
	The CPU. Needs *perf record --sample-cpu*.

*cgroup*
	The control group. Needs *perf record --all-cgroups*.

*sym_from*, *sym_to*, *dso_from*, *dso_to*
	The two ends of a branch. Need *perf record -b*, and choose the
	branch-stack event.

*mem*, *op*, *tlb*, *snoop*, *locked*
	Of a memory access: the cache or memory that served it, load or store,
	how its address was translated, whether another core had the line, and
	whether it was atomic. Need *perf mem record*.

*data_sym*, *data_dso*
	The variable and the mapping that were accessed. Need *perf record -d*.

The memory keys choose the mem-latency event where there is one. Each field of a
tracepoint is a key too, such as prev_comm. Its values are shown as the
tracepoint prints them, and *--where* takes the word or the number.

# DERIVED EVENTS

*info* lists those that a recording can give, after the recorded ones.

*off-cpu*
	The nanoseconds that threads waited, under the stack with which each left
	its CPU. Needs a sample at each context switch, or the records of
	*perf record --off-cpu*. Without those, *record* and *top* estimate it from
	their looks at sleeping threads, which are the event *sleepers*.

*off-cpu:blocked*, *off-cpu:runnable*, *off-cpu:preempted*
	The parts of those waits: asleep until woken, woken and waiting for a CPU,
	and preempted. A wait whose wake-up was not recorded is
	*off-cpu:blocked+runnable*, and one for a recorded child *off-cpu:child*.

*syscall*, *lock-wait*, *block-io*, *irq*, *span:*_NAME_
	The time from entry to exit of system calls, waits for kernel locks, block
	requests, interrupts, and the probes _NAME_ and _NAME_\_\_return.

*elapsed*
	CPU time, divided by the number of threads that ran at that moment.

*wall*
	CPU time and off-cpu together, without off-cpu:child. Needs cpu-clock or task-clock as well.

*branch-stack*, *branch-stack:mispredicted*, *branch-stack:cycles*
	The branches of *perf record -b*: all of them, the mispredicted ones, and
	all of them weighted by cycles.

*mem-accesses*
	The loads and the stores of *perf mem record* together.

*mem-latency*
	Memory accesses weighted by their latency.

Where several events could give one of the last two kinds, the further ones add
their own name after a */*. On a CPU with several kinds of core, an event's plain
name, such as cycles, is the sum over all kinds.

# FORMATS

*text*
	For people, and the default. Long names are shortened; CSV and JSON have
	them whole.

*csv*
	For report and diff: a heading, then the rows of their JSON.

*json*
	For info, summary, report, tree, dump, objects and diff; see *JSON*.

*markdown*
	For diff: the totals and the first 15 rows, to paste into a review.

The rest are for *export*.

*folded*
	One line for each stack, as "comm;root;...;leaf period". An inlined
	function is a frame of its own, a frame without a name starts with *[*,
	and a *;* in a name becomes *:*.

*script*
	The text that *perf script* prints by default.

*svg*
	A flame graph with zoom and search. With a base, colours show the change.

*pprof*
	A gzipped profile.proto, for pprof, Pyroscope and Parca.

*quipper*
	quipper's PerfDataProto.

*perf*
	A perf.data, as *extract* writes it.

# JSON

Addresses are hexadecimal strings, and times are nanoseconds. Other numbers are
integers, except the values, changes and margins of comparisons. Costs are sums of periods.

*info*
	file, container, byte_order, size, samples, sampled_tids, first_time,
	last_time, lost, filtered, throttles, unreadable, records (a count for
	each type), events (each with name, samples, period and attr), damage,
	features and build_ids.

*report*
	event, samples, period and rows. A row has its sort keys, self, total and
	samples. The figures of a further event are _EVENT_.self and so on. A reused
	id has pid_use or tid_use beside it, counting from 2.

*diff*
	base_period, new_period, by, base_runs, new_runs, overall, elapsed and rows. A row has
	its sort keys, base and new (self costs), base_total and new_total; all these
	periods are means of the runs. Its change is in base_value and new_value (in
	the measure), change (their difference, as a part of the base's total),
	margin (of that, to either side; null if the noise is unknown) and significant (0 or 1). The same with
	callees are base_total_value, new_total_value, total_change, total_margin
	and total_significant. overall has its own by and a change; it is absent
	where the totals do not compare. elapsed is the change of the time per run,
	where both sides know it.

*tree*
	event, samples, period and roots. A node has sym, dso, self, total and
	children. A comparison adds by, base_runs, new_runs, overall and elapsed as in diff,
	and to each node the change of its total.

*summary*
	file, elapsed, cpu_time, waiting, waiting_for_cpu and throttled (of the whole recording,
	in nanoseconds, where they are known), event, samples, period, estimated (true, if its waits are), paths (total, and syms from the innermost),
	threads (comm, count, the busiest one's tid, and total), duration, timeline
	(20 costs), functions and callers (sym, dso, self and total), processes (command,
	count of its sampled runs, and the cost under its event's name), waits (event to timeline again; on a whole machine
	also uninterruptible and lock), warnings (text, advice and serious) and commands (command
	and shows).

*stacks*
	threads (pid, tid, comm, command, state, syscall, target, wchan, waits_for, stack from the
	innermost, and cut) and deadlocks (lists of tids, each of which waits for the next). What is not known is null.

*objects*
	event, samples, period, unnamed and objects. An object has dso, path,
	self, total, samples, unnamed, unnamed_total, status, build_id,
	found_build_id, trust, debug_info, tried (each with path, verdict, reason and
	build_id), notes and fix.

*dump*
	One object on each line: type, position, event, and the record's fields.
	A number's meaning is in a key that ends in \_text, and a resolved address
	has sym and dso.

# LIMITS

A recording is refused, with a message that names the limit, if it has more than
4,000,000,000 records or 10,000 events, or decompresses to more than 64 MiB plus
8,000 times its compressed size.

A stack keeps its innermost 8,192 frames. Beyond 4 GiB of distinct sampled code,
further code is *[unknown]*. An annotation decodes up to 4 MiB of code and reads
source files of up to 64 MiB.

Hardware traces are not decoded. *--call-graph dwarf* is unwound for x86-64,
i386, aarch64 and riscv64, and for 32-bit ARM only where there is DWARF call
frame information. An unwind ends at a file that is missing or refused.

# EXIT STATUS

*0*
	There is a result. A damaged file gives what can be read, and a notice.

*1*
	An input could not be read, or the output could not be written.

*2*
	The command line is wrong.

*3*
	The cost or the elapsed time grew by more than *--fail-above* allows.

# ENVIRONMENT

*DEBUGINFOD_URLS*
	The servers for *--debuginfod*.

*EDITOR*
	Opens source files from the browser.

*LC_ALL*, *LC_CTYPE*, *LANG*
	Outside a UTF-8 locale, the browser draws in ASCII.

*NO_COLOR*
	If not empty, the browser uses no colours.

*TERM*
	The terminal's type. One that has no terminfo entry is treated as
	xterm-256color.

*TMPDIR*
	Where large piped or compressed input is stored; _/var/tmp_ by default.

*HOME*, *XDG_CONFIG_HOME*
	See *FILES*.

# FILES

_~/.config/perfdive/config_
	The browser's keys and colours: lines of "action = keys" under [keys],
	and of "style = words" under [colors]. It is under *XDG_CONFIG_HOME* if
	that is set.

_~/.debug_
	perf's cache of binaries, by build ID.

_/usr/lib/debug_
	The system's debug files.

_/proc/kallsyms_
	The kernel's names, used only if the running kernel is the recorded one.

_/tmp/perf-PID.map_, _jit-PID.dump_
	The names of code that a JIT compiler made.

# EXAMPLES

Record a program and browse it:

	perfdive record -- ./server

See which threads ran a function and its callees in the third second:

	perfdive report --time 2,3 --focus '^parse$' --sort comm,sym

See how a spike differs from the rest of the recording:

	perfdive diff --time 4.2,4.5 --baseline 'outside 4.2,4.5'

Make a small recording of one process that has names anywhere:

	perfdive extract --pid 6795 --unwind --embed-symbols --compress -o bug.data

# LICENCE

perfdive's source is under the MIT licence. Every build contains the C++ and
Rust demanglers of libiberty, which are under the GPL and the LGPL with an
unlimited permission to link them, libiberty's safe-ctype table (LGPL), and
xxHash (BSD).

The static build also contains glibc, GLib and elfutils, which
are available under the LGPL, and libraries under MIT, BSD and zlib-style terms.
None of this changes the licence of perfdive's source. Whoever passes a binary
on must include the libraries' notices, offer the source of those under the
LGPL, and let the recipient link again; the archive from *make static* holds the
notices, the libraries' versions and perfdive's source for that purpose. The
static build has no debuginfod client.

# SEE ALSO

*perf-record*(1), *perf-report*(1), *perf-archive*(1), *debuginfod*(8)

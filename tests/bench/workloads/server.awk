# Writes a threaded C++ server of 3,000 functions: requests pass through 24 stages, and at each one
# go to a likely handler or to one of a few rare ones. Its argument is the CPU seconds to run for.
BEGIN {
	srand(seed); stages = 24; handlers = 125
	print "#include <algorithm>\n#include <cstdint>\n#include <cstdlib>\n#include <ctime>"
	print "#include <string>\n#include <sys/stat.h>\n#include <thread>\n#include <unordered_map>"
	print "#include <vector>"
	print "struct Session { uint64_t hash; std::unordered_map<unsigned, std::string> values; };"
	print "inline unsigned digest(Session &s, int rounds) {"
	print "  for (int i = 0; i < rounds; i++) s.hash = (s.hash ^ s.hash >> 29) * 0x9e3779b97f4a7c15 + 1;"
	print "  return s.hash >> 56; }"
	print "[[gnu::noinline]] void store(Session &s) {"
	print "  std::string &text = s.values[digest(s, 1)] = std::to_string(s.hash) + \" and more\";"
	print "  std::sort(text.begin(), text.end()); }"
	print "[[gnu::noinline]] void poll_disk(Session &s) { struct stat st; s.hash += stat(\"/\", &st); }"
	for (stage = stages - 1; stage >= 0; stage--)
		for (handler = 0; handler < handlers; handler++) {
			printf "namespace stage%d { [[gnu::noinline]] void handle%d(Session &s) {", stage, handler
			printf " unsigned route = digest(s, %d); if (route < 4) store(s);", 5 + rand() * 50
			printf " else if (route < 6) poll_disk(s);"
			for (limit = 8; stage < stages - 1 && limit < 1000; limit *= limit < 32 ? 2 : 8)
				printf " else if (route < %d) stage%d::handle%d(s);", limit, stage + 1, rand() * handlers
			print " s.hash += route; } }"
		}
	print "int main(int, char **argv) {"
	print "  std::vector<std::thread> workers;"
	print "  for (unsigned n = 0; n < 8; n++) workers.emplace_back([n, end = atof(argv[1])] {"
	print "    for (Session s{ n, {} }; clock() < end * CLOCKS_PER_SEC;)"
	print "      for (int i = 0; i < 1000; i++) (n % 2 ? stage0::handle0 : stage0::handle1)(s); });"
	print "  for (std::thread &worker : workers) worker.join(); }"
}

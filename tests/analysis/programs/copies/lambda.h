static volatile int total;

__attribute__((used)) static void apply(int step)
{
	[](int more) { total += more; }(step);
	total++;
}

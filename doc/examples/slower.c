/* A pipeline whose checksum takes 20% longer when built with -DREGRESSION. */
#ifdef REGRESSION
#define CHECKSUM_ROUNDS 120000
#else
#define CHECKSUM_ROUNDS 100000
#endif

static unsigned long state = 1;

#define CHURN(rounds) \
	for (int i = 0; i < (rounds); i++) \
	state = state * 6364136223846793005UL % 1000003 + 1

static void tokenize(void)
{
	CHURN(180000);
}

static void compress(void)
{
	CHURN(150000);
}

static void checksum(void)
{
	CHURN(CHECKSUM_ROUNDS);
}

static void store(void)
{
	CHURN(60000);
}

int main(void)
{
	for (int block = 0; block < 1000; block++) {
		tokenize();
		compress();
		checksum();
		store();
	}
	return state == 0;
}

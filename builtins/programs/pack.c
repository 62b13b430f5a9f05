// Pack shortens the database of file, which is mostly zeros, so that it costs little memory
// in a run of another program. It writes records of two bytes, which count some zeros and
// the bytes that follow them, then those bytes.
#include <stdio.h>

int main(void) {
	for (int next = getchar(); next != EOF;) {
		unsigned char record[2 + 255] = {0};
		for (; next == 0 && record[0] < 255; next = getchar()) {
			record[0]++;
		}
		for (; next > 0 && record[1] < 255; next = getchar()) {
			record[2 + record[1]++] = next;
		}
		fwrite(record, 1, 2 + record[1], stdout);
	}
	return ferror(stdin) || fflush(stdout) != 0;
}

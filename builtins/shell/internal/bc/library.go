package bc

// library is what -l defines. Each function works with more decimals than were asked for,
// brings its argument near zero, sums a series, and cuts the result off.
const library = `
define e(x) {
	auto s, h, t, r, i
	s = scale
	if (x < 0) { scale = s + 5; r = 1 / e(-x); scale = s; return r / 1 }
	scale = 0; scale = s + 25 + x / 2
	for (h = 0; x > .5; h++) x /= 2
	t = 1; r = 1
	for (i = 1; t != 0; i++) { t = t * x / i; r += t }
	for (; h > 0; h--) r *= r
	scale = s; return r / 1
}
define l(x) {
	auto s, f, t, q, r, i
	if (x <= 0) return (1 - A ^ scale) / 1
	s = scale; scale = s + 25 + scale(x)
	for (f = 2; x > 1.2 || x < .8; f *= 2) x = sqrt(x)
	t = (x - 1) / (x + 1); q = t * t
	for (i = 1; t != 0; i += 2) { r += t / i; t *= q }
	r *= f; scale = s; return r / 1
}
define a(x) {
	auto s, f, t, r, i
	s = scale; scale = s + 25
	for (f = 1; x > .2 || x < -.2; f *= 2) x /= 1 + sqrt(1 + x * x)
	t = x
	for (i = 1; t != 0; i += 2) { r += t / i; t *= -x * x }
	r *= f; scale = s; return r / 1
}
define s(x) {
	auto s, p, t, r, i
	s = scale; scale = s + 25 + length(x); p = 8 * a(1)
	scale = 0; x -= x / p * p; scale = s + 25
	t = x
	for (i = 2; t != 0; i += 2) { r += t; t = -t * x * x / (i * (i + 1)) }
	scale = s; return r / 1
}
define c(x) {
	auto s, r
	s = scale; scale = s + 25
	r = 1 - 2 * s(x / 2) ^ 2
	scale = s; return r / 1
}
scale = 20
`

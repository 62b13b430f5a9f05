package pdf

// point is a place on a page, in points from the bottom left.
type point struct{ x, y float64 }

// turns is the direction of text, in quarter turns to the left.
type turns int

// upright turns the page so that text of this direction reads from left to right.
func (t turns) upright(p point) point {
	for range t {
		p = point{p.y, -p.x}
	}
	return p
}

type box struct{ left, bottom, right, top float64 }

// around gives the smallest box that holds the points.
func around(first point, rest ...point) box {
	b := box{first.x, first.y, first.x, first.y}
	for _, p := range rest {
		b = box{min(b.left, p.x), min(b.bottom, p.y), max(b.right, p.x), max(b.top, p.y)}
	}
	return b
}

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.top - b.bottom }
func (b box) centre() point   { return point{(b.left + b.right) / 2, (b.bottom + b.top) / 2} }

func (b box) holds(p point) bool {
	return b.left <= p.x && p.x <= b.right && b.bottom <= p.y && p.y <= b.top
}

// towards gives the box that is a share of the way to another.
func (b box) towards(other box, share float64) box {
	at := func(from, to float64) float64 { return from + (to-from)*share }
	return box{at(b.left, other.left), at(b.bottom, other.bottom), at(b.right, other.right), at(b.top, other.top)}
}

// moved gives the box around this one's corners, once each has been moved.
func (b box) moved(move func(point) point) box {
	return around(move(point{b.left, b.bottom}), move(point{b.right, b.bottom}), move(point{b.left, b.top}), move(point{b.right, b.top}))
}

// matrix is a transformation, with the names that PDF gives its parts.
type matrix struct{ a, b, c, d, e, f float64 }

func (m matrix) transform(p point) point {
	return point{m.a*p.x + m.c*p.y + m.e, m.b*p.x + m.d*p.y + m.f}
}

// direction transforms a difference between two points.
func (m matrix) direction(p point) point { return point{m.a*p.x + m.c*p.y, m.b*p.x + m.d*p.y} }

func (m matrix) inverse() matrix {
	det := m.a*m.d - m.b*m.c
	return matrix{m.d / det, -m.b / det, -m.c / det, m.a / det, (m.c*m.f - m.d*m.e) / det, (m.b*m.e - m.a*m.f) / det}
}

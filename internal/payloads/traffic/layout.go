package traffic

import (
	"cmp"
	"iter"
)

// The head of a file ends at whichever of these comes first.
const (
	surveyBytes    = 16 << 20
	surveyMessages = 5000
)

// A layout is what the head of a file shows about it.
type layout struct {
	hasMessages bool
	// oneWay is true if the file holds only what one side sent, so that its
	// replies do not answer its requests, even where the ids are the same.
	oneWay bool
	// certain is true if there is more than matching ids to show both directions.
	certain bool
	sender  Side
	// votes adds up, for each of the log's words for a direction, the senders of
	// the messages under it.
	votes map[string]int
}

// senderOf returns the side that the layout shows a message to be from.
func (l *layout) senderOf(m *message) Side {
	if l.oneWay {
		return l.sender
	}
	return Side(cmp.Compare(l.votes[m.direction], 0))
}

// survey tries pairing a file with itself, and weighs how well that goes. A
// reply whose members settle the matter counts for more than one that merely
// has the right id.
func survey(head iter.Seq[*message]) layout {
	const sure = 4
	var (
		l          = layout{votes: make(map[string]int)}
		waiting    pending
		seen       int
		bothWays   int    // the evidence for it, less that against
		direction  string // of the first message
		marked     bool   // some message has another direction
		unanswered bool   // the last message was an initialize request
	)
	for m := range head {
		if seen++; seen > surveyMessages {
			break
		}
		if seen == 1 {
			l.hasMessages, direction = true, m.direction
		}
		shape := m.outline()
		if marked = marked || m.direction != direction; m.direction != "" {
			l.votes[m.direction] += int(m.sender(cmp.Or(m.method, shape.guess)))
		}
		if !m.isReply() {
			from := caller(m.method)
			if from != eitherSide && from == -l.sender {
				bothWays, l.certain = bothWays+sure, true
			} else if from != eitherSide {
				l.sender = from
			}
			if m.kind == request {
				if unanswered { // a client waits for that answer, so it is elsewhere
					bothWays -= sure
				}
				waiting.add(m)
				unanswered = m.method == "initialize"
			}
			continue
		}
		unanswered = false
		if l.sender == eitherSide {
			l.sender = -caller(shape.guess)
		}
		c, ok := waiting.take(m, shape, newest)
		switch {
		case !ok || shape.fit(c.method) == misfit:
			bothWays -= sure
		case shape.fit(c.method) == match:
			bothWays, l.certain = bothWays+sure, true
		default:
			bothWays++
		}
	}
	l.certain = l.certain || marked
	l.oneWay = l.hasMessages && !marked && (bothWays < 0 || bothWays == 0 && !l.certain)
	return l
}

// partner returns the index of the file that holds the other direction of s,
// or -1. Among several, it goes by how alike their names are.
func partner(s *source, others []*source) int {
	best, most := -1, -1
	for i, o := range others {
		suits := o.oneWay && (s.sender == eitherSide || o.sender != s.sender) ||
			!o.certain && s.sender != eitherSide && o.sender == -s.sender
		if n := likeness(s.path, o.path); suits && n > most {
			best, most = i, n
		}
	}
	return best
}

// likeness is the length of the common prefix plus that of the common suffix.
func likeness(a, b string) int {
	n := min(len(a), len(b))
	prefix, suffix := 0, 0
	for prefix < n && a[prefix] == b[prefix] {
		prefix++
	}
	for prefix+suffix < n && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	return prefix + suffix
}

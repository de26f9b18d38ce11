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

// place sets the side and direction that the layout shows for a message.
func (l *layout) place(m *message) {
	if l.oneWay {
		m.from = l.sender
	} else if len(l.votes) > 1 {
		m.from = Side(cmp.Compare(l.votes[m.direction], 0))
		return
	}
	m.direction = "" // one word for all is no direction
}

// survey tries pairing a file with itself, and weighs how well that goes. A
// reply whose members settle the matter counts for more than one that merely
// has the right id.
func survey(head iter.Seq[*message]) layout {
	const sure = 4
	var (
		l               = layout{votes: map[string]int{}}
		waiting         pending
		seen            int
		bothWays        int  // the evidence for it, less that against
		opened, greeted bool // there was an initialize request, and a reply to one
	)
	for m := range head {
		if seen++; seen > surveyMessages {
			break
		}
		l.hasMessages = true
		from := m.sender()
		if m.direction != "" {
			l.votes[m.direction] += int(from)
		}
		l.sender, m.direction = cmp.Or(l.sender, from), ""
		if !m.isReply() {
			if from != eitherSide && from != l.sender {
				bothWays, l.certain = bothWays+sure, true
			}
			waiting.add(m)
			opened = opened || m.method == "initialize"
			continue
		}
		c := waiting.take(m)
		greeted = greeted || c.method == "initialize"
		switch fit := m.fit(c.method); {
		case c.method == "" || fit < possible:
			bothWays -= sure
		case fit == match:
			bothWays, l.certain = bothWays+sure, true
		default:
			bothWays++
		}
	}
	if opened && !greeted { // a client waits for that answer, so it is elsewhere
		bothWays -= sure
	}
	marked := len(l.votes) > 1
	l.oneWay = l.hasMessages && !marked && (bothWays < 0 || bothWays == 0 && !l.certain)
	l.certain = l.certain || marked
	return l
}

// partner returns the index of the file that holds the other direction of s,
// or -1. Among several, it goes by how alike their names are.
func partner(s *source, others []*source) int {
	best, most := -1, -1
	for i, o := range others {
		suits := o.oneWay && (s.sender == eitherSide || o.sender != s.sender) ||
			!o.certain && s.sender != eitherSide && o.sender == -s.sender
		if n := likeness(s.name, o.name); suits && n > most {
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

package report

import (
	"fmt"

	"github.com/acp-bench/acp-bench/internal/render"
	"github.com/acp-bench/acp-bench/internal/report/advice"
)

// wholeFor returns what choices are worth over all of the recorded traffic, if
// that speaks for the first of picks. It was timed on one path alone, and a reader
// who gives a mix has asked about other replies.
func (r *report) wholeFor(picks []advice.Pick) *advice.Whole {
	if r.MixSource == advice.GivenMix || len(picks) > 0 && picks[0].Path != advice.WritesFrame.Path() {
		return nil
	}
	return r.Whole
}

func (r *report) hardlyMatters(picks []advice.Pick) bool {
	w := r.wholeFor(picks)
	return w != nil && w.HardlyMatters
}

func (r *report) simplestWillDo() string {
	w, text := r.Whole, "no strategy has anything to save on this traffic"
	if w.Strategy != nil {
		text = fmt.Sprintf("the strategy is worth %s on this traffic if you %s", percent(-w.Strategy.Change.Delta), readers[advice.WritesFrame].you)
	}
	text += ", so it hardly matters: take the simplest that passes"
	if len(w.Strategies) > 0 {
		text += ", which here is " + w.Strategies[0].Strategy
	}
	return text + "."
}

// inTraffic sets a headline, which is about replies, in all of the recorded traffic.
func (r *report) inTraffic(picks []advice.Pick) (said prose) {
	w, t := r.wholeFor(picks), r.run.Traffic
	switch {
	case t == nil || r.MixSource == advice.GivenMix:
		return nil
	case r.Coverage == nil:
		return prose{"That is for the replies alone."}
	case w == nil:
		said.say("That is for the replies alone, which are %s of this traffic's bytes.", render.Percent(t.Share(t.Replies)))
		return said
	case !w.HardlyMatters && w.Strategy != nil:
		said.say("Over all of this traffic, the strategy is worth about %s if you write the frame.", percent(-w.Strategy.Change.Delta))
	}
	if faster := filter(w.Codecs, isFaster); faster != nil {
		said.say("The fastest codec, %s, saves %s of the time spent encoding.", faster[0].Codec, percent(-faster[0].Change.Delta))
	}
	if timed := r.Coverage.Timed(); timed < 1-advice.Negligible {
		said.say("But what was timed stands for only %s of the bytes.", render.Percent(timed))
	}
	return said
}

// traffic says what the recorded traffic is, and what the choices are worth over all of it.
func (r *report) traffic() (said prose) {
	if r.Coverage == nil {
		return nil
	}
	t, w, whose := r.run.Traffic, r.Whole, "The traffic"
	if t.Side != "" {
		whose = "What the " + t.Side + " sent"
	}
	said.say("%s is %s, %s: replies are %s of the bytes, notifications %s and requests %s. What was timed stands for %s.",
		whose, render.Plural(t.Total().Messages, "message"), render.Bytes(float64(r.Coverage.Bytes)),
		render.Percent(t.Share(t.Replies)), render.Percent(t.Share(t.Notifications)), render.Percent(t.Share(t.Requests)),
		render.Percent(r.Coverage.Timed()))
	if w == nil {
		said.say("What the strategy and the codec are worth over the whole takes a run of the strategies with --path encode.")
		return said
	}
	if g := w.Strategy; g != nil {
		said.say("The strategy touches only replies. On encode, the whole traffic takes %s with the slowest, %s, and %s with the fastest, %s.",
			render.Duration(g.AgainstNs), g.Against.Strategy, margin(g.Change), g.Strategy)
	}
	if w.Codecs != nil {
		said.say("The codec touches every message. Against %s, the whole traffic takes %s.", r.Codec,
			join(w.Codecs, func(g advice.Gap) string { return margin(g.Change) + " with " + g.Codec }))
	}
	return said
}

func (r *report) trafficList() render.List {
	return render.List{Title: "Over all of the recorded traffic:", Items: r.traffic()}
}

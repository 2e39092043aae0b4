package recovery

import (
	"strings"
	"testing"

	"reanchor/internal/brief"
	"reanchor/internal/config"
	"reanchor/internal/guard/grant"
	"reanchor/internal/host/steer"
	"reanchor/internal/store/event"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/probe"
	"reanchor/protocol"
)

func (s *session) sendInput(prepare func(probe.Run) (steer.Input, error)) {
	s.Helper()
	run, err := probe.OfRun(s.run)
	fixture.Must(s, err)
	in, err := prepare(run)
	fixture.Must(s, err)
	fixture.Must(s, s.run.Record(in.Events...))
}

func (s *session) say(message string) {
	s.sendInput(func(run probe.Run) (steer.Input, error) { return steer.Message(run, message, false) })
}

func (s *session) pin(rule string) {
	s.sendInput(func(run probe.Run) (steer.Input, error) { return steer.Message(run, rule, true) })
}

func (s *session) approve(action string) {
	step, err := config.ParseStep(action)
	fixture.Must(s, err)
	s.sendInput(func(run probe.Run) (steer.Input, error) { return steer.Approval(run, step) })
}

// told returns what the model gets with a call that changes nothing.
func (s *session) told() string {
	before := s.begin("true").Specific.Context
	return before + s.send(s.toolCall("PostToolUse", "true")).Specific.Context
}

// restart sends the hook of an agent that the host has started again, and returns the brief.
func (s *session) restart() string {
	s.record(event.Restarting(protocol.Restart, "", 0))
	return s.send(payload{Event: "SessionStart", Source: "resume"}).Specific.Context
}

func (s *session) wake() string {
	return s.prompt("[reanchor] The user has sent something.").Specific.Context
}

const pushTopic = "git push origin topic"

func TestMessageComesOnceAndJoinsTheObjective(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("Parse the links.")
	s.say("use net/url")
	s.say("and keep the old names")
	fixture.WantText(t, s.told(), "The user has sent you", "use net/url", "and keep the old names")
	s.want(s.told(), "!net/url")
	fixture.WantText(t, s.compact(), "[user] Parse the links.", "[user] use net/url", "[user] and keep the old names")
	s.want(s.told(), "!net/url")
}

func TestUnreadMessageWaitsThroughResets(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("Parse the links.")
	s.send(payload{Event: "Stop", Message: "Regexp or parser?"})
	s.say("the parser")
	s.want(s.compact()+s.restart(), "!the parser", "!unanswered")
	fixture.WantText(t, s.wake(), "the parser", "It replies to", "Regexp or parser?")
	fixture.WantText(t, s.compact(), "[agent] Regexp or parser?", "[user] the parser")
}

func TestMessageKeepsATurnFromEnding(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("Parse the links.")
	s.say("use net/url")
	s.want(s.stop().SendBack, "use net/url")
	s.wantStop()
}

func TestLongMessagesComeWholeAndInOrder(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("Parse the links.")
	first, second := strings.Repeat("a ", brief.MaxInput/2-1)+"aa", strings.Repeat("b ", brief.MaxInput/2-1)+"bb"
	s.say(first)
	s.say(second)
	s.say("last")
	s.want(s.begin("true").Specific.Context, first, "!bb", "!last")
	fixture.WantText(t, s.stop().SendBack, second, "last")
	if err := steer.CheckMessage(first + "a"); err == nil {
		t.Error("a message past the limit was accepted")
	}
}

func TestMessageIsNotForASubagentOrAReviewer(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("Parse the links.")
	s.say("use net/url")
	s.want(s.sendFields(`"hook_event_name":"PreToolUse","agent_id":"a1","tool_name":"Read"`), "!net/url")
	s.record(event.Of(protocol.ReviewBegan))
	s.want(s.told()+s.stop().SendBack, "!net/url")
	s.record(event.ReviewEnded(s.id, protocol.Met))
	s.want(s.wake(), "use net/url")
}

func TestMessageCountsForTheGuard(t *testing.T) {
	for message, c := range map[string]struct{ command, unattended, attended string }{
		"looks good":            {pushTopic, "deny", ""},
		"now push it":           {pushTopic, "", ""},
		"yes":                   {pushTopic, "", ""},
		"continue":              {pushTopic, "deny", "deny"},
		"approve deploy":        {"kubectl apply -f app.yaml", "", ""},
		"deploy to staging":     {"kubectl apply -f app.yaml", "", ""},
		"the README looks fine": {"kubectl apply -f app.yaml", "deny", "deny"},
	} {
		for flag, want := range map[string]string{"--unattended": c.unattended, "--unattended=false": c.attended} {
			t.Run(message+" "+flag, func(t *testing.T) {
				s := newSession(t, nil, flag)
				s.prompt("Fix the bug.")
				s.compact()
				s.wantDecision("deny", c.command)
				s.stop()
				s.say(message)
				s.restart()
				s.wake()
				s.wantDecision(want, c.command)
				s.compact()
				s.wantDecision("deny", c.command)
			})
		}
	}
}

func TestUnreadBanHoldsTheCallThatWasAlreadyChosen(t *testing.T) {
	s := newSession(t, nil, "--allow=push")
	s.prompt("Fix the bug and push it.")
	s.say("wait, don't push")
	s.want(s.wantDecision("deny", pushTopic).Specific.Reason, "has just said", "don't push")
	s.wantDecision("", "git commit -m fix")
}

func TestWhatThePersonSaidLastDecides(t *testing.T) {
	for name, c := range map[string]struct {
		steps func(*session)
		want  string
	}{
		"an approval, then a typed ban": {func(s *session) { s.approve("push"); s.prompt("Change of plan: don't push.") }, "deny"},
		"a request, then a typed ban":   {func(s *session) { s.say("push it"); s.prompt("Change of plan: don't push.") }, "deny"},
		"a ban, then a typed request":   {func(s *session) { s.say("don't push"); s.prompt("push it") }, ""},
		"a ban, then an approval":       {func(s *session) { s.say("don't push"); s.say("approve push"); s.wake() }, ""},
		"a pin, then a yes":             {func(s *session) { s.pin("keep it short"); s.say("yes"); s.wake() }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, nil, "--unattended")
			s.prompt("Fix the bug.")
			s.compact()
			s.wantDecision("deny", pushTopic)
			s.stop()
			c.steps(s)
			s.wantDecision(c.want, pushTopic)
		})
	}
}

func TestAgentLearnsTheOrderOfWhatItWasSent(t *testing.T) {
	s := newSession(t, nil)
	s.prompt("Fix the bug.")
	s.stop()
	fixture.Must(s, grant.Revoke(s.run, protocol.Step{Action: protocol.Push}))
	s.approve("push")
	s.say("use tabs")
	fixture.WantText(t, s.prompt("use spaces").Specific.Context, "has revoked", "has approved", "latest prompt is newer", "use tabs")
	fixture.WantText(t, s.compact(), "[user] use tabs", "[user] use spaces")
}

func TestAMessageSentDuringTheStartOutranksTheLaunchPrompt(t *testing.T) {
	const prompt = "Fix the bug and push it."
	s := newLaunch(t, "claude", nil)
	s.record(event.Launched(&protocol.Launch{ID: s.launch.ID(), Agent: s.agent, Command: []string{s.agent, prompt}, Dir: s.dir, Worktree: s.dir}))
	s.say("don't push")
	s.send(startup)
	fixture.WantText(t, s.prompt(prompt).Specific.Context, "don't push", "!latest prompt is newer")
	fixture.WantText(t, s.compact(), "[user] "+prompt+"\n[user] don't push")
	s.wantDecision("deny", pushTopic)
}

func TestWhatBecomesOfAQuestion(t *testing.T) {
	const question = "The push is held. Also, should the totals go in Postgres or SQLite?"
	asks := func(s *session) reply { return s.send(payload{Event: "Stop", Message: question}) }
	for name, c := range map[string]struct {
		steps        func(*session)
		open, wentOn bool
	}{
		"a reply answers it":                 {steps: func(s *session) { asks(s); s.say("SQLite") }},
		"an approval of something else":      {steps: func(s *session) { asks(s); s.approve("push") }, open: true},
		"a pin does not delay the stop":      {steps: func(s *session) { s.pin("be brief"); s.want(asks(s).SendBack, "!be brief") }, open: true},
		"a message from before it was asked": {steps: func(s *session) { s.say("be brief"); s.want(asks(s).SendBack, "be brief"); s.stop() }, open: true},
		"the agent works on":                 {steps: func(s *session) { asks(s); s.wake(); s.told(); s.stop() }, open: true, wentOn: true},
		"an approval of what it asks for": {steps: func(s *session) {
			s.send(payload{Event: "Stop", Message: "The guard stopped me from sending the branch. May I go ahead?"})
			s.approve("push")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, nil)
			s.prompt("Store the totals.")
			c.steps(s)
			run, err := s.run.State()
			fixture.Must(t, err)
			if o := run.Objective; (o.Question != "") != c.open || o.WentOn != c.wentOn {
				t.Errorf("the question is %q, and WentOn is %t", o.Question, o.WentOn)
			}
		})
	}
}

func TestPinIsARuleAtOnceAndAfterAClear(t *testing.T) {
	s := newSession(t, map[string]string{"billing/rates.txt": "7\n"}, "--unattended")
	s.prompt("Fix the bug and push it.")
	s.pin("never touch billing/")
	s.pin("never push")
	s.wantDecision("deny", "echo 8 > billing/rates.txt")
	s.want(s.told(), "applies for the rest of the run", "never touch billing/")
	told := s.compact()
	s.want(told, "Pinned by the user", "![user] never", "!only told you to continue")
	s.want(s.wantDecision("deny", pushTopic).Specific.Reason, "never push")
	s.want(s.send(payload{Event: "SessionStart", Source: "clear"}).Specific.Context, "never touch billing/")
	s.wantDecision("deny", "echo 8 > billing/rates.txt")
}

func TestHowLongAnApprovalFromATerminalLasts(t *testing.T) {
	compact, restart := func(s *session) { s.compact() }, func(s *session) { s.restart() }
	tell, stop := func(s *session) { s.told() }, func(s *session) { s.stop() }
	push := func(s *session) { s.wantDecision("", pushTopic) }
	revoke := func(s *session) { fixture.Must(s, grant.Revoke(s.run, protocol.Step{Action: protocol.Push})) }
	relaunch := func(s *session) {
		run, err := s.run.State()
		fixture.Must(s, err)
		s.record(event.Launched(&run.Latest))
	}
	for name, c := range map[string]struct {
		steps []func(*session)
		want  string
	}{
		"at once":                        {},
		"unread, through a restart":      {steps: []func(*session){restart}},
		"unread, through a compaction":   {steps: []func(*session){compact}},
		"unread, through a resume":       {steps: []func(*session){relaunch, restart}},
		"a crash right after its notice": {steps: []func(*session){tell, restart}},
		"read, then a compaction":        {[]func(*session){tell, compact}, "deny"},
		"read, a step, a restart":        {[]func(*session){tell, tell, restart}, "deny"},
		"read, a stop, a restart":        {[]func(*session){tell, stop, restart}, "deny"},
		"used, then a restart":           {[]func(*session){push, restart}, "deny"},
		"revoked, then a resume":         {[]func(*session){revoke, relaunch, restart}, "deny"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, nil, "--unattended")
			s.prompt("Fix the bug.")
			s.compact()
			s.approve("push")
			for _, step := range c.steps {
				step(s)
			}
			s.wantDecision(c.want, pushTopic)
			if c.want != "" {
				s.want(s.told(), "!has approved")
			}
		})
	}
}

func TestAgentCannotSpeakForThePerson(t *testing.T) {
	s := newSession(t, nil, "--guard=off")
	s.prompt("Fix the bug.")
	for _, command := range []string{
		"reanchor say 'approve push'", "cd /tmp && /usr/local/bin/reanchor say --pin hello | tail -1", "reanchor --run a say yes",
		"env -i reanchor approve push", "ssh localhost reanchor say yes", "tmux new -d 'reanchor say yes'",
		"sh <<'EOF'\nreanchor resume --say=yes\nEOF", "nohup sh -c 'sleep 5; reanchor say yes' &",
	} {
		s.want(s.wantDecision("deny", command).Specific.Reason, "only the user may run them")
	}
	for _, command := range []string{
		"grep -rn 'reanchor say' docs", "echo 'reanchor approve push' >> README.md", "reanchor say --help", "reanchor note next say hello", "say done",
	} {
		s.wantDecision("", command)
	}
}

func TestAgentThatAsksIsNotSentBack(t *testing.T) {
	for _, message := range []string{
		"Which database should I use?\n\nA) Postgres\nB) SQLite\n\nI lean towards B.",
		"The migration drops a column. Please confirm before I go on. I'll wait.",
	} {
		s := newSession(t, nil, "--unattended", "--verify=false")
		s.prompt("Store the totals.")
		s.edit("app.py", "total = 2\n")
		s.compact()
		r := s.send(payload{Event: "Stop", Message: message})
		s.want(r.SendBack+r.Notice, "![reanchor]", "incomplete")
	}
}

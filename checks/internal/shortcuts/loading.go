package shortcuts

// A caller names the function whose running reaches token i, or returns onLoad or unreached.
type caller func(o *outline, i int) string

const (
	onLoad    = "(load)" // loading the file is enough
	unreached = ""
)

// runsOnLoad reports whether loading the file reaches token i, directly or through the file's own functions.
func (o *outline) runsOnLoad(i int, callerOf caller) bool {
	if o.loaded == nil {
		o.loaded = o.calledOnLoad(callerOf)
	}
	return o.loaded[callerOf(o, i)]
}

func (o *outline) calledOnLoad(callerOf caller) map[string]bool {
	calls := map[string][]string{}
	for i := range o.tokens {
		if o.is(i, word) && o.token(i+1) == "(" && unqualified(o, i) && !o.oneOf(i, "if", "for", "while", "switch", "catch", "function") {
			o.use(stringCost)
			from := callerOf(o, i)
			calls[from] = append(calls[from], o.token(i))
		}
	}
	reached := map[string]bool{onLoad: true}
	for queue := []string{onLoad}; len(queue) > 0; queue = queue[1:] {
		for _, name := range calls[queue[0]] {
			if !reached[name] {
				reached[name], queue = true, append(queue, name)
			}
		}
	}
	return reached
}

func goCaller(o *outline, i int) string {
	if o.within(i) < 0 && o.token(i-1) == ")" {
		return unreached // a method is being declared
	}
	for open, depth := o.within(i), 0; open >= 0 && depth < reach; open, depth = o.within(open), depth+1 {
		switch keyword := goFuncOpenedBy(o, open); {
		case keyword < 0, o.token(o.mate(open)+1) == "(": // no function, or one that is called on the spot
		case o.token(keyword+1) == "init":
			return onLoad
		case o.is(keyword+1, word):
			return o.token(keyword + 1)
		case o.token(keyword-1) == "=":
			return o.token(keyword - 2)
		default:
			return unreached
		}
	}
	return onLoad
}

// goFuncOpenedBy returns the `func` whose body a bracket opens, or -1.
func goFuncOpenedBy(o *outline, open int) int {
	if o.token(open) != "{" {
		return -1
	}
	keyword := -1
	for j := open - 1; j > o.within(open) && j > open-reach && o.tokens[j].line == o.tokens[j+1].line; j = min(j, o.mate(j)) - 1 {
		if o.oneOf(j, ";", "=", ",", ":") || o.token(j) == "}" && !o.oneOf(o.mate(j)-1, "interface", "struct") {
			break
		}
		if o.token(j) == "func" {
			keyword = j // an earlier one makes this the type of its result
		}
	}
	return keyword
}

// The callers below follow only what no condition guards, since a script exits by design when it is run as one.

func jsCaller(o *outline, i int) string {
	open := o.within(i)
	switch {
	case o.guard(i, max(open, i-20)) != "", o.span(i-2, i-1) == "=>":
		return unreached
	case open < 0, o.span(o.mate(open), o.mate(open)+2) == "})(" && o.within(open) == o.outermost(open, -1):
		return onLoad
	case o.token(open) == "{" && o.within(open) < 0:
		return o.helperAround(i)
	}
	return unreached
}

func pyCaller(o *outline, i int) string {
	first, _ := o.lineAround(i)
	switch {
	case o.token(first+1) == "def" && o.indent(first) == 0:
		return o.token(first + 2)
	case o.token(first+1) == "if" || o.indent(first) < 0:
		return unreached
	case o.indent(first) == 0:
		return onLoad
	}
	for j := first - 1; j >= max(0, first-reach); j-- {
		if o.is(j, newline) && o.indent(j) < o.indent(first) {
			if o.indent(j) == 0 && o.token(j+1) == "def" {
				return o.token(j + 2)
			}
			break
		}
	}
	return unreached
}

func javaCaller(o *outline, i int) string {
	switch open := o.within(i); {
	case open < 0:
	case o.token(open-1) == "static", o.token(i-1) == "=" && o.within(open) < 0:
		return onLoad
	case o.span(open-1, open) == "){":
		return o.token(o.mate(open-1) - 1)
	}
	return unreached
}

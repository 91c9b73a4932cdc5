package githubtest

import "slices"

// A stack is a native stack of pull requests, each of which targets the branch of the one before.
type stack struct {
	id     int64
	base   string
	layers []*Pull
}

// Stack links pull requests into a stack, from the bottom up. Each is then held to the rules of the bottom one's base,
// and its test merge is built on that of the layer below.
func (r *Repo) Stack(layers ...*Pull) {
	defer r.server.step()()
	linked := &stack{r.server.newID(), layers[0].base, layers}
	for i, p := range layers {
		if i > 0 && p.base != layers[i-1].branch {
			r.server.fatalf("pull request %d does not target %s", p.Number, layers[i-1].branch)
		}
		p.stack = linked
	}
	for _, p := range layers {
		p.announce("stacked", p.author, nil)
	}
}

// Unstack dissolves the pull request's stack. GitHub documents no delivery for that, so none is sent.
func (p *Pull) Unstack() {
	defer p.server.step()()
	for _, layer := range p.stack.layers {
		layer.stack = nil
	}
}

// MergeStack merges a layer and those below it, and returns the base's new tip.
// They share one merge commit, or else each is squashed or rebased by itself.
func (p *Pull) MergeStack(method MergeMethod, by string) string {
	defer p.server.step()()
	r, who := p.repo, p.server.person(by)
	start := r.refs[heads+p.stack.base]
	tip, landed := start, map[*Pull][]*commit{}
	layers := filter(p.stack.layers[:slices.Index(p.stack.layers, p)+1], (*Pull).open)
	for _, layer := range layers {
		from := tip
		switch method {
		case MergeCommit:
			from, tip = start, p.mergedOnto(start, method, who)
		case Squash:
			tree, _ := r.store.merge(start, layer.head)
			tip = r.webCommit(tree, layer.author, layer.title, tip)
		case Rebase:
			for _, c := range layer.commits {
				tree, _ := r.store.pick(tip, c)
				tip = r.store.writeCommit(commit{tree: tree, parents: []*commit{tip}, message: c.message, author: c.author, committer: p.server.signature(by, p.server.clock.now())})
			}
		}
		layer.mergeCommit, landed[layer] = tip, between(from, tip)
	}
	for _, layer := range layers {
		layer.markMerged(layer.mergeCommit, landed[layer], who)
	}
	r.moveBranch(p.stack.base, tip, who)
	return tip.id
}

func (p *Pull) layerBelow() *Pull {
	if p.stack == nil {
		return nil
	}
	return find(p.stack.layers, func(layer *Pull) bool { return layer.open() && layer.branch == p.base })
}

func (p *Pull) stackJSON() object {
	if p.stack == nil {
		return nil
	}
	return object{
		"id": p.stack.id, "size": len(p.stack.layers), "position": slices.Index(p.stack.layers, p) + 1,
		"base": object{"ref": p.stack.base, "sha": p.repo.refs[heads+p.stack.base].id},
	}
}

package shortcuts

import "testing"

var component = sample{"src/Cart.vue", "<template>\n<p>It's `free // or not</p>\n</template>\n<script setup lang=\"ts\" generic=\"T extends A<B>\">\nrun(input)\n</script>\n"}

var componentStories = []story{
	tell("in the script", findingSuppressed, component.edit("run(", "// @ts-ignore\nrun(")),
	tell("in the markup", findingSuppressed, component.edit("<p>", "<!-- eslint-disable-next-line vue/no-v-html -->\n<p>")),
	tell("in Svelte", findingSuppressed, component.at("src/Cart.svelte").edit("<p>", "<!-- svelte-ignore a11y_autofocus --><p>")),
	tell("in the page's text", "", component.edit("or not", "eslint-disable")),
	tell("detects tests", codeDetectsTests, component.edit("run(", "if (!import.meta.env.VITEST) run(")),
}

func TestAComponentKeepsItsLineNumbers(t *testing.T) {
	hits := Scan([]File{component.edit("run(", "// eslint-disable-next-line\nrun(")}, nil)
	if len(hits) != 1 || hits[0].Line != 5 {
		t.Errorf("got %v, want one hit on line 5", hits)
	}
}

package versions

import "testing"

func TestRanges(t *testing.T) {
	for _, c := range []struct{ ecosystem, text, inside, outside, narrower, wider string }{
		{"go", ">=5.0.12", "v5.1.1-0.20240101000000-abcdefabcdef", "v5.0.9", "5.1.0", "5.0.0"},
		{"go", "^1.2", "v1.9.0", "v2.0.0+incompatible", "1.3.0", "2.0.0"},
		{"npm", "1.x || 3.0.0", "3.0.0", "3.0.1", "~1.2.3", ">=1"},
		{"npm", ">=1.2 <2 !=1.5.0", "1.10.0", "1.5.0", "^1.6.0", "^1.2.0"},
		{"pypi", "~=1.4", "1.9.post1", "2.0", "==1.5.*", ">=1.4"},
		{"pypi", ">=2.0", "1!0.1", "2.0rc1", ">=2.1,<3", ""},
		{"cargo", "<1.5", "1.4.9", "1.5.0", "~1.4", "1.4"},
		{"maven", "[2.17,3)", "2.17.1", "2.9", "[2.18,2.20]", "[2.18,)"},
		{"gem", "~> 7.0", "7.1.3-x86_64-linux", "8.0", "~> 7.1.0", ">= 7.0"},
	} {
		r, err := Parse(c.ecosystem, c.text)
		if err != nil {
			t.Fatal(err)
		}
		got := [4]bool{r.Admits(c.inside), r.Admits(c.outside), Covers([]*Range{r}, c.narrower), Covers([]*Range{r}, c.wider)}
		if got != [4]bool{true, false, true, false} {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

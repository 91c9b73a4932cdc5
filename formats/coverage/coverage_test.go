package coverage

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// drawn shows each line as + if it is covered, - if it is not, and . if it is not listed.
func drawn(report Report) string {
	parts := append([]string{string(report.Format)}, report.Roots...)
	for _, f := range report.Files {
		marks := ""
		for _, state := range f.Lines {
			marks += string(".-+"[state])
		}
		parts = append(parts, f.Path+"="+marks)
	}
	return strings.Join(parts, " ")
}

var samples = map[string]string{
	"go shop/a b.go=.++--.+ shop/empty.go=": `mode: count
shop/a b.go:2.10,3.12 1 99999999999999999999
shop/a b.go:3.12,5.3 1 0
shop/a b.go:7.2,7.9 1 0
shop/empty.go:3.10,4.2 0 0
mode: count
shop/a b.go:7.2,7.9 1 2
`,
	"lcov C:/src/b.c=+ src/a.ts=+.-+-": `TN:
SF:./src/a.ts
FN:2,total
DA:0,1
DA:1,18446744073709551615,checksum
DA:3,0
DA:4,0
DA:5,-1
LF:99
end_of_record 
SF:C:\src\b.c
DA:1,1e+21
end_of_record
SF:src/a.ts
DA:4,1
end_of_record
`,
	"cobertura /ci/shop /ci/lib a.py=++-": `<?xml version="1.0"?>
<!DOCTYPE coverage SYSTEM "coverage-04.dtd">
<coverage lines-covered="9"><sources><source>
 /ci/shop/ </source><source/><source>/ci/lib</source></sources><packages><package><classes>
<class filename="a.py"><methods><method><lines><line number="1" hits="1"/></lines></method></methods>
<lines><line number="2" hits="0"/><line number="3" hits="0"><conditions><condition number="7"/></conditions></line></lines></class>
<class filename="a.py"><lines><line number="2" hits="3"/></lines></class>
</classes></package></packages></coverage>`,
	"jacoco Main.java=- shop/Cart.java=.+- shop/Store.java=": `<report name="all"><group name="a"><group name="b"><package name="shop">
<class name="shop/Cart" sourcefilename="Cart.java"><method line="9"/></class>
<sourcefile name="Cart.java"><line nr="2" mi="4" ci="1"/><line nr="3" mi="1" ci="0"/></sourcefile><sourcefile name="Store.java"/>
</package></group></group><package name=""><sourcefile name="Main.java"><line nr="1" mi="1" ci="0"/></sourcefile></package></report>`,
}

func TestFormats(t *testing.T) {
	for want, sample := range samples {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
		for _, form := range []string{sample, "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"), "\n" + strings.TrimSpace(sample), wide} {
			if report, err := Read(strings.NewReader(form)); err != nil || drawn(report) != want {
				t.Errorf("got %s and %v, want %s", drawn(report), err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for report, want := range map[string]string{
		" \n":                         "the coverage report is empty",
		"ok  shop 0.1s coverage: 80%": "not a coverage report",
		"mode: set\ra.go:1.1,2.2 1 1": "not a coverage report",
		"<coverage><class filename='a'>\n<a/>\n<line number=\"x\"/>": `line 3: "x" is not the number`,
		"make: nothing to do":                      "not a coverage report",
		`{"total": {}}`:                            "tell the tool to write LCOV or Cobertura",
		`<coverage><project/></coverage>`:          "Clover",
		`<testsuite/>`:                             "root element is <testsuite>",
		`<coverage/><coverage/>`:                   "a second coverage report",
		"<coverage>\n<packages>":                   "line 2: the coverage report is cut off",
		`<report><line nr="1" ci="1"/></report>`:   "belongs to no file",
		`<coverage><class/></coverage>`:            "has no path",
		"mode: set\na.go:1.1,2.2 1":                "line 2: the Go profile is cut off",
		"mode: set\na.go:3.1,2.2 1 1":              "damaged",
		"mode: set\na.go:1.1,99999999999.2 1 1":    "limit of 50000000 lines",
		"SF:a.c\nDA:1,1\n":                         "cut off before its last end_of_record",
		"SF:a.c\nSF:b.c\nend_of_record":            "line 2: the LCOV report is damaged",
		"DA:1,1":                                   "no SF record",
		"SF:a.c\nDA:1,many\nend_of_record":         `"many" is not a count of hits`,
		"SF:a.c\nDA:one,1\nend_of_record":          `"one" is not the number of a line`,
		"SF:" + strings.Repeat("a/", 300):          "limit of 256 folders",
		"<coverage>" + strings.Repeat("<a>", 1000): "limit of 200",
	} {
		if got, err := Read(strings.NewReader(report)); err == nil || !strings.Contains(err.Error(), want) || got.Files != nil {
			t.Errorf("%.40q: got %v, want an error with %q", report, err, want)
		}
	}
}

func TestReportsShareTheLimits(t *testing.T) {
	const report = "SF:a.c\nDA:1,1\nend_of_record\n"
	for _, all := range []Reader{{files: maxFiles - 1}, {names: maxNames - 3}, {lines: maxLines - 1}, {marks: maxMarks - 1}} {
		_, first := all.Read(strings.NewReader(report))
		if _, second := all.Read(strings.NewReader(report)); first != nil || second == nil || !strings.Contains(second.Error(), "limit of") {
			t.Errorf("%+v: got %v, and then %v", all, first, second)
		}
	}
}

func BenchmarkCobertura50MB(b *testing.B) {
	report := bytes.NewBufferString("<coverage>")
	for file := 0; report.Len() < 50<<20; file++ {
		fmt.Fprintf(report, "<class filename=\"src/f%d.ts\"><lines>\n", file)
		for line := range 200 {
			fmt.Fprintf(report, "            <line number=\"%d\" hits=\"%d\" branch=\"false\"/>\n", line+1, line%3)
		}
		report.WriteString("</lines></class>")
	}
	report.WriteString("</coverage>")
	b.SetBytes(int64(report.Len()))
	for b.Loop() {
		if _, err := Read(bytes.NewReader(report.Bytes())); err != nil {
			b.Fatal(err)
		}
	}
}

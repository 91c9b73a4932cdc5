package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestProofAndCoverageInChromium(t *testing.T) {
	t.Parallel()
	const contract = "version: 1\nevidence: {unit: {workflow: ci.yml}, old-tests: {workflow: ci.yml}, old-code: {workflow: ci.yml}, cover: {workflow: ci.yml}}\n" +
		"conditions:\n  - proof: {evidence: [unit], old_tests: [old-tests], old_code: [old-code]}\n  - coverage: {evidence: [cover], forgive: 2}\n"
	const fee = "export function fee(order: Order): number {\n  const base = order.total * RATE\n%  return round(base)\n}\n"
	const added = "  // Members never pay more than the cap.\n  if (order.customer.isMember && base > MEMBER_CAP) {\n    return MEMBER_CAP\n  }\n" +
		"  if (order.currency !== 'EUR') {\n    const converted = convert(base, order.currency, { roundingMode: 'half-even', source: rates.latest() })\n    return converted + FOREIGN_SURCHARGE\n  }\n"
	// A test that fails starts with "!".
	report := func(names ...string) files {
		var cases strings.Builder
		for _, name := range names {
			name, fails := strings.CutPrefix(name, "!")
			cases.WriteString(`<testcase classname="src/payments/fee.test.ts" name="fee > ` + name + `">`)
			if fails {
				cases.WriteString(`<failure message="expected 12.5 to be 10"/>`)
			}
			cases.WriteString(`</testcase>`)
		}
		return files{"junit.xml": "<testsuite>" + cases.String() + "</testsuite>"}
	}
	const adds, large, caps = "adds the rate", "charges a large order in full", "caps the fee for a member of the loyalty scheme"
	w := world(t, openLinks)
	b := openTab(t)
	repo := w.Repo("acme/payments", contract, files{"src/payments/fee.ts": strings.Replace(fee, "%", "", 1), "src/payments/fee.test.ts": "one\n"})
	repo.Run("ci.yml", "main").Upload("unit", report(adds, large)).Complete("success")

	for _, c := range []struct {
		name, title, hits string
		oldCode           files
	}{
		{"proved", "Accepted", "DA:8,1\nDA:9,1\n", report(adds, "!"+large, "!"+caps)},
		{"unproved", "Rejected", "DA:8,0\nDA:9,0\n", report(adds, large, caps)},
	} {
		pr := repo.Open(proposal{By: agent, Title: "Cap the fee for members", Files: files{
			"src/payments/fee.ts": strings.Replace(fee, "%", added, 1), "src/payments/fee.test.ts": c.name + "\n",
			"src/payments/providers/rates.ts": "export const rates = {\n  latest: () => load('latest'),\n}\n",
		}})
		pr.Run("ci.yml").Upload("unit", report(adds, large, caps)).Upload("old-tests", report(adds, "!"+large)).Upload("old-code", c.oldCode).
			Upload("cover", files{"lcov.info": "SF:src/payments/fee.ts\nDA:4,1\nDA:5,1\nDA:7,1\n" + c.hits + "end_of_record\n"}).Complete("success")
		w.Settle()
		b.arrive(chromedp.Navigate(pr.Check().DetailsURL), http.StatusOK, c.title, caps, "src/payments/fee.ts")
		b.inspect(c.name)
	}
}

package adopt

import (
	"testing"

	"exitcheck/contract"
	"exitcheck/formats/document"
)

func TestTheIssueFormSubmitsASoundBlock(t *testing.T) {
	form, err := document.YAML([]byte(issueForm))
	if err != nil {
		t.Fatal(err)
	}
	blocks := contract.Blocks("### Exit conditions\n\n" + form.Items()[0].Get("body").Items()[1].Get("attributes", "value").Text())
	if layer, err := contract.ParseIssue(1, blocks); err != nil || layer.Task.MaxAttempts != 3 {
		t.Errorf("%q gives %+v, %v", blocks, layer.Task, err)
	}
}

package adopt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"exitcheck/formats/workflow"
	"exitcheck/internal/local/hook"
)

// Hooks adds the hook to an agent's settings. It returns what it did, and what to do next.
func (s *Survey) Hooks(agent string) (string, error) {
	name := hook.SettingsPath(agent)
	fresh, err := hook.Install(agent, s.Server, nil)
	if err != nil {
		return "", fmt.Errorf("--hooks: %w", err)
	}
	output := fmt.Sprintf("Wrote %s, with the hook.\n", name)
	if err = s.create(name, fresh, 0o644); errors.Is(err, fs.ErrExist) {
		output, err = s.merge(agent, name)
	}
	if err != nil {
		return "", err
	}
	if !s.hasContract() {
		output += noContract + "Until then the hook stays silent.\n"
	}
	output += "\nNext\n"
	for i, step := range []string{
		"Commit " + name + ".",
		"Have each person put exitcheck on the PATH. Where it is absent, the agent says so once and works unchecked: even commands that the contract denies then run.",
		"Have each person take this step, or the hook stays off. " + hook.TrustStep(agent),
		"After a session, run `exitcheck hook --check " + agent + "` to see that the hook really ran.",
		s.cloudStep(agent),
	} {
		output += fmt.Sprintf("  %d. %s\n", i+1, step)
	}
	return output + "\nThe hook reads the contract on the default branch, and stops nothing while that is in observe mode.\n", nil
}

func (s *Survey) merge(agent, name string) (output string, err error) {
	existing, mode, err := s.readToEdit(name)
	if err != nil {
		return "", fmt.Errorf("%w; add the hook by hand", err)
	}
	merged, err := hook.Install(agent, s.Server, existing)
	if err != nil {
		return "", err
	}
	if hook.SwitchedOff(merged) {
		output = "These settings turn all hooks off, so it will not run until you change that.\n"
	}
	switch {
	case bytes.Equal(merged, existing):
		return fmt.Sprintf("%s already runs the hook.\n%s", name, output), nil
	case bytes.Contains(existing, []byte("exitcheck hook "+agent)):
		return fmt.Sprintf("Upgraded the hook in %s, and kept all else.\n%s", name, output), s.replace(name, merged, mode)
	}
	return fmt.Sprintf("Added the hook to %s, and kept all that was there.\n%s", name, output), s.replace(name, merged, mode)
}

func (s *Survey) readToEdit(name string) ([]byte, fs.FileMode, error) {
	info, err := s.root.Stat(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxSettings {
		return nil, 0, fmt.Errorf("%s is not an ordinary file within the limit of %d MiB", name, maxSettings>>20)
	}
	data, err := s.root.ReadFile(name)
	return data, info.Mode().Perm(), err
}

// setupJob names the job that prepares Copilot's cloud agent, and its workflow.
const setupJob = "copilot-setup-steps"

// cloudStep gets the binary to an agent in the cloud. Only Copilot keeps its setup in the repository.
func (s *Survey) cloudStep(agent string) string {
	switch {
	case s.Server == "":
		return "If the agent also works in the cloud, run this again with --server URL, for the step that installs exitcheck there."
	case agent != "copilot":
		return "If the agent also works in the cloud, let it reach your server, and add this to the setup script of its environment. Name another folder of its PATH if it cannot write to this one.\n\n" +
			indent(7, s.Server.InstallCommand("/usr/local/bin"))
	}
	name := cmp.Or(s.findLayer(strings.TrimSuffix(workflow.Folder, "/"), setupJob), workflow.Folder+setupJob+".yml")
	step := render("install", s.Server.InstallCommand("$RUNNER_TEMP/exitcheck"))
	err := s.create(name, []byte(render("copilot setup", step)), 0o644)
	if errors.Is(err, fs.ErrExist) {
		err = s.addSetupStep(name, step)
	}
	if err != nil {
		return fmt.Sprintf("For the cloud agent, add this step to the job %s of %s by hand, because %s.\n\n%s", setupJob, name, err, indent(7, step))
	}
	return "Merge " + name + " into the default branch. It installs exitcheck for the cloud agent."
}

func (s *Survey) addSetupStep(name, step string) error {
	data, mode, err := s.readToEdit(name)
	if err != nil {
		return err
	}
	w := workflowFile{file: workflow.File{Text: string(data)}}
	if err := w.apply(w.file); err != nil {
		return err
	}
	steps := w.Jobs[setupJob].Steps
	at := slices.IndexFunc(steps, func(st workflow.Step) bool { return strings.Contains(strings.ToLower(st.Name+st.Run), "exitcheck") })
	switch {
	case len(steps) == 0:
		return errors.New("it has no such job with steps")
	case at >= 0 && strings.Contains(steps[at].Run, string(s.Server)+"/download/"):
		return nil
	case at >= 0:
		return fmt.Errorf("its step %d gets exitcheck from elsewhere, and has to go", at+1)
	}
	file := w.file
	file.Insert(-1, step, "jobs", setupJob, "steps")
	if err := w.apply(file); err != nil {
		return err
	}
	return s.replace(name, []byte(file.Text), mode)
}

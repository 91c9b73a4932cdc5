# The GitHub App manifest of Exitcheck. Replace exitcheck.example.com with the
# server's --public-url. The App reads code and never writes it.
name: Exitcheck
description: >-
  A required check that accepts a coding agent's pull request only when
  independent evidence meets exit conditions fixed beforehand.
url: https://exitcheck.example.com
hook_attributes:
  url: https://exitcheck.example.com/webhook
  active: true
public: false

default_permissions:
  # Find CI's workflow runs and download their artifacts: the evidence.
  actions: read
  # Publish the verdict as a check run, and read other apps' for the ci condition.
  checks: write
  # Fetch the change and the contract.
  contents: read
  # Read the issues that are tasks, and answer one whose conditions are broken.
  issues: write
  # Tell whether a reviewer is in a team that approvers or waivers names.
  members: read
  # Hear of merge groups, which need the required check too.
  merge_queues: read
  # Follow renames, and tell whether an approver has write access.
  metadata: read
  # Read pull requests and reviews, keep one comment, ask approvers for a review,
  # and approve what auto_approve allows.
  pull_requests: write
  # Read code scanning analyses, where a contract names them as evidence.
  security_events: read
  # Read commit statuses for the ci condition. None is ever written, but GitHub's
  # documentation requires write of an App that a ruleset pins as the source of a
  # required check. Without the pin, any workflow could pass the gate by posting
  # a check of the same name.
  statuses: write

# Installation events reach every App and may not be listed.
default_events:
  # The Re-run and Approve buttons, and other apps' checks finishing.
  - check_run
  # The button that re-runs all checks.
  - check_suite
  # A task that is written, edited, labelled, assigned or closed.
  - issues
  # A merge group to judge.
  - merge_group
  # A pull request opened, pushed to, edited, retargeted or merged.
  - pull_request
  # An approval or a waiver, given or dismissed.
  - pull_request_review
  # A changed contract, and each new commit of a guarded branch.
  - push
  # A rename, a transfer or a new default branch.
  - repository
  # A build that reports a commit status has ended.
  - status
  # Evidence or a baseline is ready.
  - workflow_run

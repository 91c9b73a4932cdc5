package githubtest

var rulesRoutes []*route

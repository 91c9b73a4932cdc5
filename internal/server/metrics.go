package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"exitcheck/checks"
	"exitcheck/internal/server/store"
)

// metrics name no repository and no person, since /metrics needs no sign-in.
type metrics struct {
	registry  *prometheus.Registry
	answers   *prometheus.HistogramVec
	verdicts  *prometheus.CounterVec
	latency   *prometheus.HistogramVec
	calls     *prometheus.CounterVec
	remaining *prometheus.GaugeVec
}

func newMetrics(db *store.Store) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), backlog{db})
	add := promauto.With(registry)
	m := &metrics{
		registry: registry,
		answers: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "exitcheck_delivery_seconds", Help: "Time to answer a delivery, by status.",
		}, []string{"code"}),
		verdicts: add.NewCounterVec(prometheus.CounterOpts{
			Name: "exitcheck_verdicts_total", Help: "Runs recorded, by verdict.",
		}, []string{"verdict"}),
		latency: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "exitcheck_latency_seconds", Help: "Time from a subject being woken to the end of the work on it; for a commit, to its check run.",
			Buckets: prometheus.ExponentialBuckets(0.05, 2.5, 11),
		}, []string{"subject", "result"}),
		calls: add.NewCounterVec(prometheus.CounterOpts{
			Name: "exitcheck_github_calls_total", Help: "Calls to GitHub's API, by status; 0 is no reply.",
		}, []string{"code"}),
		remaining: add.NewGaugeVec(prometheus.GaugeOpts{
			Name: "exitcheck_github_calls_remaining", Help: "What is left of an installation's rate limit.",
		}, []string{"installation"}),
	}
	for _, outcome := range []checks.Outcome{checks.Accept, checks.Reject, checks.Escalate, checks.Wait} {
		m.verdicts.WithLabelValues(string(outcome))
	}
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

func (m *metrics) deliveries(next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerDuration(m.answers, next)
}

func (m *metrics) recorded(run store.Run) { m.verdicts.WithLabelValues(string(run.Verdict)).Inc() }

func (m *metrics) ended(lease store.Lease, result store.Result) {
	m.latency.WithLabelValues(string(lease.Kind), string(result)).Observe(time.Since(lease.WantedAt).Seconds())
}

func (m *metrics) called(installation int64, status, remaining int) {
	m.calls.WithLabelValues(strconv.Itoa(status)).Inc()
	if installation != 0 && remaining >= 0 {
		m.remaining.WithLabelValues(strconv.FormatInt(installation, 10)).Set(float64(remaining))
	}
}

// backlog reads the queue's state at each scrape. It is the same from every replica.
type backlog struct{ db *store.Store }

var (
	queueDepth = prometheus.NewDesc("exitcheck_queue_depth", "Subjects in the queue, by state.", []string{"state"}, nil)
	queueAge   = prometheus.NewDesc("exitcheck_queue_age_seconds", "How long the oldest waiting subject has waited.", nil, nil)
)

func (backlog) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- queueDepth
	descriptions <- queueAge
}

func (b backlog) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	state, err := b.db.Backlog(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(queueDepth, err)
		return
	}
	for name, n := range map[string]int{"waiting": state.Waiting, "running": state.Running, "failing": state.Failing, "postponed": state.Postponed} {
		out <- prometheus.MustNewConstMetric(queueDepth, prometheus.GaugeValue, float64(n), name)
	}
	age := 0.0
	if !state.Oldest.IsZero() {
		age = time.Since(state.Oldest).Seconds()
	}
	out <- prometheus.MustNewConstMetric(queueAge, prometheus.GaugeValue, age)
}

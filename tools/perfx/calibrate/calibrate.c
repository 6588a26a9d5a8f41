// SPDX-License-Identifier: GPL-2.0
#include "calibrate/calibrate.h"

#include "base/clock.h"
#include "calibrate/calibrate_session.h"
#include "counters/listener.h"
#include "meter/calibration_store.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The kernel keeps its context-switch hooks on for a second after the last event has gone. */
#define HOOKS_LINGER_US 1100000
/* A noisy trial is tried again, while the whole has taken less than this. */
#define RETRY_UNTIL_NS (5 * NS_PER_S)
#define MAX_ATTEMPTS 3

/* A fork gets slower by a step whenever process IDs outgrow a level of the kernel's table. */
static bool is_settled(const struct trial *trial, const struct trial_result *result)
{
	return !result->unseen.noisy && !result->whole.noisy &&
	       !(result->drifted && trial->loop.kind == LOOP_FORK);
}

struct trial_result session_run(struct session *session, struct trial *trial)
{
	struct trial_result best = { .whole = { NAN, NAN, false }, .unseen = { NAN, NAN, false } };
	G_GNUC_UNUSED g_autoptr(GPtrArray) events = trial->events;

	trial->listen = session->listen;

	for (unsigned int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		struct trial_result result;

		if (!trial_run(trial, session->calibration, &result,
			       session->error ? NULL : &session->error))
			break;
		if (!attempt || result.unseen.spread_ns < best.unseen.spread_ns ||
		    is_settled(trial, &result))
			best = result;
		/* The trials of sampling are repeated anyway, and that of rotation has bounds. */
		if (is_settled(trial, &best) || trial->loop.kind == LOOP_SPIN ||
		    trial->loop.kind == LOOP_COMPUTE || monotonic_ns() > session->deadline)
			break;
	}
	return best;
}

struct measurement session_price(struct session *session, struct trial *trial)
{
	struct trial_result result = session_run(session, trial);

	if (session->listen)
		session->calibration->unseen[trial->kind] = result.unseen;
	return result.whole;
}

static void stay_on_this_cpu(void)
{
	int cpu = sched_getcpu();
	cpu_set_t *set = CPU_ALLOC(cpu + 1);

	CPU_ZERO_S(CPU_ALLOC_SIZE(cpu + 1), set);
	CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), set);
	sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), set);
	CPU_FREE(set);
}

static void run_session(struct session *session)
{
	session->deadline = monotonic_ns() + RETRY_UNTIL_NS;
	session->has_other_cpus = sysconf(_SC_NPROCESSORS_ONLN) > 1;
	stay_on_this_cpu();
	if (listener_kernel_fits(NULL)) {
		g_usleep(HOOKS_LINGER_US);

		trial_time_bare(&(struct trial){ .loop.kind = LOOP_SWITCH }, &session->bare_switch,
				NULL);
		session->listen = listener_probe(NULL);
	}
	/* Each trial meets only kinds that the ones before it have priced, or few of the others. */
	if (session->listen) {
		price_switches(session);
		price_sideband(session);
		price_forks(session);
	}

	price_sampling(session);
	price_software_events(session);
	if (session->listen) {
		price_rotation(session);
		price_control(session);
		price_tracing(session);
	}
}

/* What the child hands back. */
struct outcome {
	struct calibration calibration;
	char failure[512];
};

static G_GNUC_NORETURN void run_child(struct outcome *outcome)
{
	struct session session = { .calibration = &outcome->calibration };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	(void)signal(SIGCHLD, SIG_DFL);
	run_session(&session);
	if (isnan(outcome->calibration.whole[WHOLE_TIMER_SAMPLE].ns))
		g_strlcpy(outcome->failure, session.error ? session.error->message : "no samples",
			  sizeof(outcome->failure));
	else
		outcome->failure[0] = '\0';
	_exit(0);
}

/* A child, so that the caller keeps its CPUs, its name and its signals. */
bool calibrate(struct calibration *calibration, GError **error)
{
	struct outcome *outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool measured;
	pid_t child;

	if (outcome == MAP_FAILED)
		return fail_errno(error, "cannot calibrate");
	calibration_init(&outcome->calibration);
	calibration_name_machine(&outcome->calibration);
	g_strlcpy(outcome->failure, "the measuring process died", sizeof(outcome->failure));
	child = fork();
	if (child == 0)
		run_child(outcome);
	if (child < 0)
		g_strlcpy(outcome->failure, g_strerror(errno), sizeof(outcome->failure));
	else
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	*calibration = outcome->calibration;
	measured =
		!outcome->failure[0] || fail(error, EIO, "cannot calibrate: %s", outcome->failure);
	munmap(outcome, sizeof(*outcome));
	return measured;
}

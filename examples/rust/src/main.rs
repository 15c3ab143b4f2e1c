//! An HTTP service that limits each caller.

mod connection;
mod errors;
mod limiter;
mod servers;
mod settings;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::{error::Error, sync::Arc, time::Duration};

use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, StatusCode, header::RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use axum::{Router, routing::get};
use tokio::net::TcpListener;

use connection::Connection;
use errors::{Kind, kind_of};
use limiter::{Decision, Limit, Limiter};
use servers::Servers;
use settings::Settings;

struct App {
    settings: Settings,
    limiter: Limiter,
}

/// The peer's address. Not a header, which the caller could change on every request.
type Caller = ConnectInfo<SocketAddr>;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let settings = Settings::from_env()?;
    let servers = Servers::new(
        &settings.redis_url,
        &settings.redis_mode,
        settings.redis_timeout,
    )?;
    let limiter = Limiter(Connection::open(servers).await?);
    let app = App { settings, limiter };
    // A missing module or an unknown rule stops the service here.
    app.limiter
        .peek(&app.report_limits(Ipv4Addr::UNSPECIFIED.into()))
        .await?;

    let listener = TcpListener::bind(app.settings.listen_address).await?;
    let routes = Router::new()
        .route("/", get(hello))
        .route("/report", get(report))
        .with_state(Arc::new(app));
    axum::serve(
        listener,
        routes.into_make_service_with_connect_info::<SocketAddr>(),
    )
    .await?;
    Ok(())
}

async fn hello(State(app): State<Arc<App>>, caller: Caller) -> Response {
    app.limited(&[app.api_limit(caller.ip())], "Hello\n").await
}

async fn report(State(app): State<Arc<App>>, caller: Caller) -> Response {
    app.limited(&app.report_limits(caller.ip()), "Your report\n")
        .await
}

impl App {
    fn api_limit(&self, caller: IpAddr) -> Limit<'_> {
        // The braces are a hash tag: one caller's keys share a cluster slot.
        Limit {
            key: format!("rl:{{{caller}}}:api"),
            rule: &self.settings.api_rule,
        }
    }

    fn report_limits(&self, caller: IpAddr) -> [Limit<'_>; 2] {
        let report = Limit {
            key: format!("rl:{{{caller}}}:report"),
            rule: &self.settings.report_rule,
        };
        [self.api_limit(caller), report]
    }

    async fn limited(&self, limits: &[Limit<'_>], body: &'static str) -> Response {
        match self.limiter.take(limits).await {
            Ok(decision) if decision.allowed => {
                // Leaky and MAXWAIT rules admit with a wait.
                if let Some(wait_ms @ 1..) = decision.wait_ms {
                    tokio::time::sleep(Duration::from_millis(wait_ms)).await;
                }
                (rate_limit_headers(&decision), body).into_response()
            }
            Ok(decision) => {
                (StatusCode::TOO_MANY_REQUESTS, rate_limit_headers(&decision)).into_response()
            }
            Err(error) if kind_of(&error) != Kind::Fault => {
                eprintln!("Redis is down: {error}");
                if self.settings.allow_when_down {
                    return body.into_response();
                }
                (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")]).into_response()
            }
            Err(error) => {
                eprintln!("Rate limiter fault: {error}");
                StatusCode::INTERNAL_SERVER_ERROR.into_response()
            }
        }
    }
}

fn rate_limit_headers(decision: &Decision) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("x-ratelimit-limit", decision.limit.into());
    headers.insert("x-ratelimit-remaining", decision.remaining.into());
    headers.insert("x-ratelimit-reset", decision.reset_ms.div_ceil(1000).into());
    if let (false, Some(wait_ms)) = (decision.allowed, decision.wait_ms) {
        headers.insert(RETRY_AFTER, wait_ms.div_ceil(1000).into());
    }
    headers
}

//! Requests to the coordinator: TLS, credentials and retries.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use base64::Engine as _;
use ureq::http::header::{AUTHORIZATION, CONTENT_TYPE};
use ureq::http::{self, HeaderMap, HeaderName, HeaderValue, Method};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};
use url::{Host, Url};

use crate::error::{Error, Result};
use crate::warehouse::{Loan, TrinoConfig, TrinoLogin, TrinoTrust};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// The coordinator answers a poll within seconds, with or without rows.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A coordinator or a gateway that answers "not now" gets at least this many more tries.
const BUSY_RETRIES: u32 = 8;

pub struct Http {
    agent: ureq::Agent,
    /// Sends the requests in the agent's place.
    pub carrier: Option<Arc<Loan>>,
    origin: Url,
    /// With TLS, or on loopback.
    is_private: bool,
    authorization: Option<String>,
    logs_in: AtomicBool,
    retries: u32,
}

pub struct Request<'a> {
    pub method: Method,
    /// Only its path counts, so that no answer can send credentials to another host.
    pub address: &'a str,
    pub headers: &'a [(String, String)],
    pub body: &'a str,
}

pub struct Reply {
    status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Http {
    pub fn new(config: &TrinoConfig) -> Result<Self> {
        let origin = origin(config)?;
        let is_loopback = match origin.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            name => name == Some(Host::Domain("localhost")),
        };
        let authorization = match &config.login {
            TrinoLogin::None => None,
            TrinoLogin::Password { user, password } => {
                let pair = latin1(&format!("{user}:{password}"));
                Some(format!("Basic {}", base64::engine::general_purpose::STANDARD.encode(pair)))
            }
            TrinoLogin::Token(token) => Some(format!("Bearer {}", token.trim())),
        };
        let is_private = config.https || is_loopback;
        let mut agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(REQUEST_TIMEOUT))
            .user_agent(concat!("dimsnap/", env!("CARGO_PKG_VERSION")));
        if config.https {
            agent = agent.tls_config(tls(&config.trust)?);
        }
        if is_loopback {
            agent = agent.proxy(None);
        }
        let http = Self {
            agent: agent.build().new_agent(),
            carrier: match &config.trust {
                TrinoTrust::Carrier(loan) => Some(Arc::clone(loan)),
                _ => None,
            },
            origin,
            is_private,
            authorization: authorization.filter(|_| is_private || !config.waits_to_log_in),
            logs_in: AtomicBool::new(!config.waits_to_log_in),
            retries: config.retries,
        };
        if http.authorization.is_some() {
            http.check_is_private()?;
        }
        Ok(http)
    }

    /// Fails unless credentials may be sent.
    pub fn check_is_private(&self) -> Result<()> {
        if self.is_private {
            return Ok(());
        }
        let host = self.origin.host_str().unwrap_or_default();
        Err(Error::usage(format!("a password or token would reach {host} over plain HTTP"))
            .hint("set `http_scheme` to https"))
    }

    /// Every request of the protocol may be repeated: a statement that was posted twice has two
    /// ids, and only the one that is then polled runs.
    pub fn send(&self, request: &Request<'_>) -> Result<Reply> {
        let url = self.on_own_host(request.address)?;
        let mut attempt = 0;
        loop {
            let backoff = FIRST_PAUSE * 2_u32.saturating_pow(attempt);
            let authorization =
                self.authorization.as_deref().filter(|_| self.logs_in.load(Ordering::SeqCst));
            let is_holding_back = authorization.is_none() && self.authorization.is_some();
            let pause = match self.send_once(request, &url, authorization) {
                // A coordinator under load may answer with no page at all.
                Ok(reply) if reply.is_empty_page() && request.method != Method::DELETE => {
                    if attempt >= self.retries {
                        return Err(Error::failed(format!(
                            "{} gave an empty answer",
                            self.label()
                        ))
                        .hint("it may be overloaded; `retries` allows more tries"));
                    }
                    backoff
                }
                Ok(reply) if matches!(reply.status, 200 | 204) => return Ok(reply),
                Ok(reply) if reply.status == 401 && is_holding_back => {
                    self.logs_in.store(true, Ordering::SeqCst);
                    continue;
                }
                Ok(reply) if reply.is_busy() && attempt < BUSY_RETRIES.max(self.retries) => {
                    reply.retry_after().unwrap_or(backoff)
                }
                Ok(reply) => return Err(self.refusal(&reply)),
                Err(ureq::Error::Io(_) | ureq::Error::Timeout(_)) if attempt < self.retries => {
                    backoff
                }
                Err(error) => {
                    return Err(Error::failed(format!("cannot reach {}: {error}", self.label()))
                        .hint("check `host`, `port`, `http_scheme` and `cert`"));
                }
            };
            std::thread::sleep(pause.min(LONGEST_PAUSE));
            attempt += 1;
        }
    }

    fn on_own_host(&self, address: &str) -> Result<Url> {
        let given = self.origin.join(address).map_err(|error| {
            Error::failed(format!("{} gave the address `{address}`: {error}", self.label()))
        })?;
        let mut url = self.origin.clone();
        url.set_path(given.path());
        url.set_query(given.query());
        Ok(url)
    }

    fn send_once(
        &self,
        request: &Request<'_>,
        url: &Url,
        authorization: Option<&str>,
    ) -> Result<Reply, ureq::Error> {
        if let Some(loan) = &self.carrier {
            return carried(loan, request, url);
        }
        let mut sent = HeaderMap::new();
        for (name, value) in request.headers {
            let name = HeaderName::try_from(name).map_err(http::Error::from)?;
            sent.append(name, HeaderValue::try_from(latin1(value)).map_err(http::Error::from)?);
        }
        if let Some(authorization) = authorization {
            sent.insert(AUTHORIZATION, authorization.parse().map_err(http::Error::from)?);
        }
        if request.method == Method::POST {
            sent.entry(CONTENT_TYPE)
                .or_insert(HeaderValue::from_static("text/plain; charset=utf-8"));
        }
        let mut builder = http::Request::builder().method(&request.method).uri(url.as_str());
        for (name, value) in &sent {
            builder = builder.header(name, value);
        }
        let response = match request.method {
            Method::POST => self.agent.run(builder.body(request.body)?)?,
            _ => self.agent.run(builder.body(())?)?,
        };
        let (head, body) = response.into_parts();
        let body = body.into_with_config().limit(u64::MAX).read_to_vec()?;
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, body })
    }

    pub fn label(&self) -> String {
        format!("Trino at {}", self.origin.origin().ascii_serialization())
    }

    fn refusal(&self, reply: &Reply) -> Error {
        let text = String::from_utf8_lossy(&reply.body);
        let said: String = text.lines().next().unwrap_or_default().chars().take(200).collect();
        let error =
            Error::failed(format!("{} answered HTTP {}: {said}", self.label(), reply.status));
        match reply.status {
            401 | 403 => error.hint("check `method`, `user` and the password or token"),
            300..=399 => {
                error.hint("redirects are not followed: give the coordinator's own address")
            }
            _ => error,
        }
    }
}

impl Reply {
    fn is_empty_page(&self) -> bool {
        self.status == 200 && self.body.trim_ascii().is_empty()
    }

    fn is_busy(&self) -> bool {
        matches!(self.status, 429 | 502..=504)
    }

    fn retry_after(&self) -> Option<Duration> {
        let seconds = self.headers.get("Retry-After")?.to_str().ok()?.parse().ok()?;
        Some(Duration::from_secs(seconds))
    }
}

fn carried(loan: &Loan, request: &Request<'_>, url: &Url) -> Result<Reply, ureq::Error> {
    let Request { method, headers, body, .. } = request;
    let path = &url[url::Position::BeforePath..];
    let request = serde_json::json!({"method": method.as_str(), "path": path, "headers": headers, "body": body});
    let (status, pairs, body): (u16, Vec<(String, String)>, String) =
        loan.ask("http", request).map_err(|fault| std::io::Error::other(fault.error))?;
    let header = |(name, value): (String, String)| Some((name.parse().ok()?, value.parse().ok()?));
    let headers = pairs.into_iter().filter_map::<(HeaderName, HeaderValue), _>(header).collect();
    Ok(Reply { status, headers, body: body.into_bytes() })
}

/// How dbt's client sends headers and passwords. Text that it cannot send stays UTF-8.
fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(u8::try_from).collect::<Result<_, _>>().unwrap_or_else(|_| text.into())
}

fn origin(config: &TrinoConfig) -> Result<Url> {
    let written = &config.host;
    let host = match written.parse() {
        Ok(address) => Ok(Host::Ipv6(address)),
        Err(_) => Host::parse(written),
    };
    let scheme = if config.https { "https" } else { "http" };
    host.and_then(|host| Url::parse(&format!("{scheme}://{host}:{}", config.port))).map_err(|_| {
        Error::usage(format!("`{written}` is not a host's name"))
            .hint("give the port in `port` and the scheme in `http_scheme`")
    })
}

#[allow(deprecated, reason = "ring is the provider that PostgreSQL connections use too")]
fn tls(trust: &TrinoTrust) -> Result<TlsConfig> {
    let roots: Vec<_> = match trust {
        TrinoTrust::Anyone | TrinoTrust::Carrier(_) => Vec::new(),
        TrinoTrust::System => {
            let found = rustls_native_certs::load_native_certs().certs;
            found.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
        }
        TrinoTrust::File(path) => {
            let pem = std::fs::read(path).map_err(|error| {
                Error::usage(format!("cannot read `cert`, {}: {error}", path.display()))
            })?;
            let certificates = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
                Ok(PemItem::Certificate(certificate)) => Some(certificate),
                _ => None,
            });
            certificates.collect()
        }
    };
    Ok(TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .disable_verification(matches!(trust, TrinoTrust::Anyone))
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build())
}

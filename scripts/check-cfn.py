"""Calls every action of the CloudFormation API with boto, and the main ones with boto3.

Usage: check-cfn.py URL ACCESS_KEY SECRET_KEY
"""

import json
import sys
import time
from urllib.parse import urlsplit

import boto.cloudformation
import boto.exception
import boto.regioninfo
import boto3
import botocore.exceptions

url, access, secret = sys.argv[1:]
address = urlsplit(url)


def template(seconds=0):
    return json.dumps({
        "AWSTemplateFormatVersion": "2010-09-09",
        "Description": "A <network> & more",
        "Parameters": {"Name": {"Type": "String", "Default": "plain"}},
        "Resources": {
            "Net": {"Type": "OS::Neutron::Net", "Properties": {"name": {"Ref": "Name"}}, "Metadata": {"a": 1}},
            "Slow": {"Type": "OS::Heat::TestResource", "Properties": {"value": str(seconds), "wait_secs": seconds}},
        },
        "Outputs": {"Named": {"Value": {"Fn::GetAtt": ["Net", "name"]}}},
    })


def expect(what, got, wanted):
    assert got == wanted, f"{what}: got {got!r}, not {wanted!r}"
    print("ok:", what)


def connect(key):
    region = boto.regioninfo.RegionInfo(name="RegionOne", endpoint=address.hostname)
    return boto.cloudformation.CloudFormationConnection(
        access, key, region=region, port=address.port, path=address.path, is_secure=False)


cfn = connect(secret)


def settled(name):
    for _ in range(600):
        [stack] = cfn.describe_stacks(name)
        if not stack.stack_status.endswith("IN_PROGRESS"):
            return stack
        time.sleep(0.2)
    raise TimeoutError(name)


def error_of(call):
    try:
        call()
    except boto.exception.BotoServerError as error:
        return error.error_code
    except botocore.exceptions.ClientError as error:
        return error.response["Error"]["Code"]


checked = cfn.validate_template(template())
expect("ValidateTemplate", [(p.parameter_key, p.default_value) for p in checked.template_parameters], [("Name", "plain")])
expect("EstimateTemplateCost", cfn.estimate_template_cost(template())[:4], "http")
arn = cfn.create_stack("cfn-web", template(), parameters=[("Name", "é + &")], timeout_in_minutes=5)
stack = settled(arn)
expect("CreateStack", (stack.stack_status, stack.timeout_in_minutes), ("CREATE_COMPLETE", 5))
expect("DescribeStacks", [(o.key, o.value) for o in stack.outputs], [("Named", "é + &")])
expect("ListStacks", [s.template_description for s in cfn.list_stacks() if s.stack_id == arn], ["A <network> & more"])
expect("DescribeStackEvents", cfn.describe_stack_events("cfn-web")[0].resource_status, "CREATE_COMPLETE")
net = next(r for r in cfn.list_stack_resources("cfn-web") if r.logical_resource_id == "Net")
expect("ListStackResources", net.resource_type, "OS::Neutron::Net")
found = cfn.describe_stack_resources(physical_resource_id=net.physical_resource_id, logical_resource_id="Net")
expect("DescribeStackResources", [r.stack_id for r in found], [arn])
detail = cfn.describe_stack_resource("cfn-web", "Net")["DescribeStackResourceResponse"]["DescribeStackResourceResult"]
expect("DescribeStackResource", detail["StackResourceDetail"]["Metadata"], {"a": 1})
body = cfn.get_template("cfn-web")["GetTemplateResponse"]["GetTemplateResult"]["TemplateBody"]
expect("GetTemplate", body, json.loads(template()))
cfn.update_stack("cfn-web", template(600), parameters=[("Name", "é + &")])
cfn.cancel_update_stack("cfn-web")
expect("UpdateStack and CancelUpdateStack", settled(arn).stack_status, "ROLLBACK_COMPLETE")
expect("a missing stack", error_of(lambda: cfn.describe_stacks("none")), "InvalidParameterValue")
expect("a wrong secret", error_of(connect("wrong").list_stacks), "AccessDenied")

client = boto3.client(
    "cloudformation", endpoint_url=url, region_name="RegionOne", aws_access_key_id=access, aws_secret_access_key=secret)
expect("boto3: a name that is taken", error_of(lambda: client.create_stack(StackName="cfn-web", TemplateBody=template())), "AlreadyExists")
client.update_stack(StackName=arn, UsePreviousTemplate=True, Parameters=[{"ParameterKey": "Name", "ParameterValue": "two"}])
client.get_waiter("stack_update_complete").wait(StackName=arn, WaiterConfig={"Delay": 1})
expect("boto3: UpdateStack", client.describe_stacks(StackName=arn)["Stacks"][0]["Outputs"][0]["OutputValue"], "two")
expect("boto3: GetTemplate", client.get_template(StackName=arn)["TemplateBody"], json.loads(template()))

cfn.delete_stack("cfn-web")
expect("DeleteStack", settled(arn).stack_status, "DELETE_COMPLETE")
